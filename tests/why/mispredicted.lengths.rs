// SPDX-License-Identifier: GPL-2.0
// rustc -O: an inner loop of one to eight passes. The twin's lengths are sorted.
use std::hint::black_box;

fn main() {
    let mut state = 88172645463325252u64;
    let mut lengths: Vec<u8> = (0..400_000)
        .map(|_| {
            state ^= state << 13;
            state ^= state >> 7;
            state ^= state << 17;
            (state % 8 + 1) as u8
        })
        .collect();
    if std::env::args().len() > 1 {
        lengths.sort();
    }
    for _ in 0..110 {
        for &length in &lengths {
            for i in 0..length {
                black_box(i);
            }
        }
    }
}
