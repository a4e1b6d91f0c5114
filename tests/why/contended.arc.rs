// SPDX-License-Identifier: GPL-2.0
// rustc -O: both threads clone one Arc. In the twin each has its own.
use std::{hint::black_box, sync::Arc};

fn main() {
    let twin = std::env::args().len() > 1;
    let first = Arc::new([0u8; 512]);
    let second = if twin { Arc::new([0u8; 512]) } else { first.clone() };

    std::thread::scope(|scope| {
        for own in [&first, &second] {
            scope.spawn(move || (0..12_000_000).for_each(|_| drop(black_box(own.clone()))));
        }
    });
}
