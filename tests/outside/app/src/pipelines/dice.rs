use upthrust::prelude::*;

pub fn throw(seed: usize) -> u32 {
    fastrand::Rng::with_seed(seed as u64).u32(1..=6)
}

#[pipeline]
pub fn throws(count: usize) -> impl View<Item = u32> {
    tabulate(count, throw)
}
