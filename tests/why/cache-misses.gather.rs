// SPDX-License-Identifier: GPL-2.0
// rustc -O: reads all over 64 MB. The twin reads 300 places, as far apart.
fn main() {
    let table: Vec<u64> = (0..1 << 23).collect();
    let places = if std::env::args().len() > 1 { 300 } else { 1 << 23 };
    let (mut state, mut sum) = (1u64, 0u64);

    for _ in 0..30_000_000 {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        let place = ((state >> 32) * places) >> 32;
        sum += table[(place * 27_961) as usize % (1 << 23)];
    }
    std::hint::black_box(sum);
}
