//! The merge sort's pipeline, and the inputs of `peers/merging.cuh`.

use upthrust::prelude::*;

use super::{random_length, scramble};

pub fn gap(index: usize, side: usize) -> u32 {
    random_length(2 * index + side, 2)
}

pub fn needle(index: usize, bound: u32) -> u32 {
    scramble(index) % bound
}

#[pipeline]
pub fn gaps(len: usize, side: usize) -> impl View<Item = u32> {
    tabulate(len, move |index| gap(index, side))
}

#[pipeline]
pub fn needles(len: usize, bound: u32) -> impl View<Item = u32> {
    tabulate(len, move |index| needle(index, bound))
}

#[pipeline]
pub fn sorted_by_closure(items: Slice<u32>) -> impl Sort<Item = u32> {
    items.sort_by(|a, b| a.cmp(b))
}
