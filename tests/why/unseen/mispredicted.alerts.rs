// SPDX-License-Identifier: GPL-2.0
// rustc -O: route readings by thresholds; in the twin they drift slowly and do not jump about.
use std::hint::black_box;

#[derive(Default)]
struct Alerts {
    cold: Vec<u32>,
    hot: Vec<(u32, f32)>,
    normal: usize,
}

#[inline(never)]
fn route(readings: &[f32], alerts: &mut Alerts) {
    for (sensor, &celsius) in readings.iter().enumerate() {
        if celsius < 30.0 {
            alerts.cold.push(sensor as u32);
        } else if celsius > 65.0 {
            alerts.hot.push((sensor as u32, celsius - 65.0));
        } else {
            alerts.normal += 1;
        }
    }
}

fn main() {
    let mut seed = 0x2545f4914f6cdd1d_u64;
    let mut readings: Vec<f32> = (0..100_000)
        .map(|_| {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (seed >> 40) as f32 / (1 << 24) as f32 * 100.0
        })
        .collect();
    let mut alerts = Alerts::default();

    if std::env::args().len() > 1 {
        readings.sort_unstable_by(f32::total_cmp);
    }
    for _ in 0..650 {
        alerts.cold.clear();
        alerts.hot.clear();
        route(black_box(&readings), &mut alerts);
        black_box(&alerts);
    }
    println!("{} {} {}", alerts.cold.len(), alerts.normal, alerts.hot.len());
}
