use std::time::Instant;

use upthrust::prelude::*;

fn main() -> upthrust::Result<()> {
    let (device, days, start) = (upthrust::Device::best()?, 1_000_000, Instant::now());
    assert_eq!(gpu!(device, |days: usize| counting(0..days).sum()).get()?, Some(days * (days - 1) / 2));
    println!("{days} days took {:?}", start.elapsed());
    Ok(())
}
