// SPDX-License-Identifier: GPL-2.0
// rustc -O: each worker has its own metrics, side by side in an array; the twin leaves a gap.
#[path = "../pair.rs"]
mod pair;
use std::hint::black_box;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Default)]
struct Metrics {
    packets: AtomicU64,
    bytes: AtomicU64,
}

#[derive(Default)]
#[repr(align(128))]
struct Registry([Metrics; 16]);

#[inline(never)]
fn forward(lengths: &[u16], metrics: &Metrics) {
    for &length in lengths {
        metrics.packets.fetch_add(1, Relaxed);
        metrics.bytes.fetch_add(length as u64 + 14, Relaxed);
    }
}

fn main() {
    let gap = if std::env::args().len() > 1 { 8 } else { 1 };
    let registry = Box::<Registry>::default();
    let lengths: Vec<u16> = (0..1000_u32).map(|i| (64 + i * 37 % 1400) as u16).collect();

    pair::on_two_threads(|worker| {
        for _ in 0..12_000 {
            forward(black_box(&lengths), &registry.0[worker * gap]);
        }
    });
    println!("{}", registry.0.iter().map(|m| m.bytes.load(Relaxed)).sum::<u64>());
}
