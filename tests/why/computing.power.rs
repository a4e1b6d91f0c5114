// SPDX-License-Identifier: GPL-2.0
// rustc -O: a power by multiplying again and again. The twin squares.
use std::hint::black_box;

fn main() {
    let twin = std::env::args().len() > 1;

    for base in 0..100_000 {
        let base = black_box(1.0 + base as f64 / 1e9);
        let mut power = 1.0;

        if twin {
            power = base.powi(4000);
        } else {
            for _ in 0..black_box(4000) {
                power *= base;
            }
        }
        black_box(power);
    }
}
