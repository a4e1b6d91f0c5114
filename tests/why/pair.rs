// SPDX-License-Identifier: GPL-2.0
// What the pairs in Rust share.

extern "C" {
    fn sched_getaffinity(thread: i32, size: usize, cpus: *mut [u64; 16]) -> i32;
    fn sched_setaffinity(thread: i32, size: usize, cpus: *const [u64; 16]) -> i32;
}

/// Call `work` with 0 and with 1, on two CPUs: the scheduler may leave both threads on one.
pub fn on_two_threads(work: impl Fn(usize) + Sync) {
    let mut allowed = [0; 16];

    unsafe { sched_getaffinity(0, 128, &mut allowed) };
    let cpus = (0..1024).filter(|cpu| allowed[cpu / 64] >> (cpu % 64) & 1 == 1);
    std::thread::scope(|scope| {
        for (thread, cpu) in cpus.cycle().take(2).enumerate() {
            let (work, mut one) = (&work, [0; 16]);

            one[cpu / 64] = 1 << (cpu % 64);
            unsafe { sched_setaffinity(0, 128, &one) };
            scope.spawn(move || work(thread));
        }
    });
}
