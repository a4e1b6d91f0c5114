// SPDX-License-Identifier: GPL-2.0
// rustc -O: both threads clone one Arc. In the twin each has its own.
mod pair;

use std::{hint::black_box, sync::Arc};

fn main() {
    let twin = std::env::args().len() > 1;
    let first = Arc::new([0u8; 512]);
    let second = if twin { Arc::new([0u8; 512]) } else { first.clone() };

    pair::on_two_threads(|thread| {
        let own = [&first, &second][thread];

        for _ in 0..12_000_000 {
            black_box(own.clone());
        }
    });
}
