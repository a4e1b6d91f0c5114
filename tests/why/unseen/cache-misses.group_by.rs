// SPDX-License-Identifier: GPL-2.0
// rustc -O: total the sales of each customer; in the twin they arrive clustered by customer.
use std::hint::black_box;

const CUSTOMERS: usize = 1 << 21;

#[derive(Clone, Default)]
struct Account {
    orders: u64,
    spent: u64,
    largest: u64,
    last_day: u64,
}

struct Sale {
    customer: u32,
    cents: u32,
}

#[inline(never)]
fn total(sales: &[Sale], day: u64, accounts: &mut [Account]) {
    for sale in sales {
        let account = &mut accounts[sale.customer as usize];

        account.orders += 1;
        account.spent += sale.cents as u64;
        account.largest = account.largest.max(sale.cents as u64);
        account.last_day = day;
    }
}

fn main() {
    let clustered = std::env::args().len() > 1;
    let mut accounts = vec![Account::default(); CUSTOMERS];
    let mut seed = 7_u64;
    let sales: Vec<Sale> = (0..CUSTOMERS as u32)
        .map(|i| {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            let customer = if clustered { i / 16 } else { (seed >> 43) as u32 };
            Sale { customer, cents: (seed >> 20) as u32 % 10_000 }
        })
        .collect();

    for day in 0..16 {
        total(black_box(&sales), day, &mut accounts);
    }
    println!("{}", black_box(&accounts)[5].spent);
}
