// SPDX-License-Identifier: GPL-2.0
// rustc -O: each thread raises its own slot. The twin's slots are 128 bytes apart.
mod pair;

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

#[repr(align(128))]
struct Slots([AtomicU32; 64]);

fn main() {
    let apart = if std::env::args().len() > 1 { 32 } else { 1 };
    let slots = Slots(std::array::from_fn(|_| AtomicU32::new(0)));

    pair::on_two_threads(|thread| {
        let slot = &slots.0[thread * apart];

        for _ in 0..25_000_000 {
            slot.fetch_add(1, Relaxed);
        }
    });
}
