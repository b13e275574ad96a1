//! The merge sort, and work on sorted items.

use std::iter::from_fn;

use anyhow::{Result, ensure};
use upthrust::{Device, DeviceVec, Sum};

use super::{N, Row, poisoned, row, running, untargeted};
use crate::measure::{Checker, Measurement, check, median_ms};
use crate::pipelines::merging::*;
use crate::pipelines::{scramble, scrambled};

pub const ROWS: &[Row] = &[
    untargeted("merge-sort", merge_sort),
    untargeted("merge", merge),
    untargeted("lower-bound", lower_bound),
    row("intersection", 1.0, None, intersection),
];

fn rising(len: usize, side: usize) -> impl Iterator<Item = u32> {
    running((0..len).map(move |index| gap(index, side)), u32::wrapping_add)
}

fn rising_on(device: &Device, len: usize, side: usize) -> Result<DeviceVec<u32>> {
    Ok(gaps(device, len, side).collect()?.inclusive_scan(Sum)?)
}

/// The checksum of an answer that has been shown to be right.
fn checksum_of<T: Copy + Into<u64>>(answer: &[T]) -> Result<u64> {
    let mut checker = Checker::new(answer.iter().copied());
    checker.compare(answer)?;
    checker.finish()
}

/// The index that `scramble` turns into an item.
fn unscramble(item: u32) -> usize {
    // An odd number's order divides 2^30.
    const fn inverse(odd: u32) -> u32 {
        odd.wrapping_pow((1 << 30) - 1)
    }
    let mixed = item.wrapping_mul(const { inverse(2_246_822_519) });
    (mixed ^ (mixed >> 15) ^ (mixed >> 30)).wrapping_mul(const { inverse(2_654_435_761) }) as usize
}

fn merge_sort(device: &Device) -> Result<Measurement> {
    let (items, mut sorted) = (scrambled(device, N).collect()?, poisoned(device, N)?);
    let (ms, _) = median_ms(device, || sorted_by_closure(&items).write_to(&mut sorted))?;
    // N distinct items of the input are all of it. That is much quicker to check than to sort them.
    let sorted = sorted.to_vec()?;
    let is_input = |&item: &u32| unscramble(item) < N && scramble(unscramble(item)) == item;
    ensure!(sorted.is_sorted_by(|a, b| a < b) && sorted.iter().all(is_input), "our answer is wrong");
    Ok(Measurement::new(ms, checksum_of(&sorted)?))
}

fn merge(device: &Device) -> Result<Measurement> {
    let (left, right, mut merged) = (rising_on(device, N / 2, 0)?, rising_on(device, N / 2, 1)?, poisoned(device, N)?);
    let (ms, ()) = median_ms(device, || left.merge_into(&right, &mut merged))?;
    let [mut left, mut right] = [0, 1].map(|side| rising(N / 2, side).peekable());
    let expected =
        from_fn(|| left.next_if(|item| right.peek().is_none_or(|other| item <= other)).or_else(|| right.next()));
    Ok(Measurement::new(ms, check(&[&merged], expected)?).moving(4 * N, 4 * N))
}

fn lower_bound(device: &Device) -> Result<Measurement> {
    const BOUND: u32 = 2 * N as u32;
    let (items, needles) = (rising_on(device, N, 0)?, needles(device, N / 8, BOUND).collect()?);
    let mut bounds = DeviceVec::filled(device, usize::MAX, N / 8)?;
    let (ms, ()) = median_ms(device, || items.lower_bound_into(&needles, &mut bounds))?;
    let (items, bounds) = (Vec::from_iter(rising(N, 0)), bounds.to_vec()?);
    let is_right = |(index, &bound): (usize, &usize)| {
        let (needle, (less, rest)) = (needle(index, BOUND), items.split_at(bound));
        less.last().is_none_or(|&item| item < needle) && rest.first().is_none_or(|&item| item >= needle)
    };
    ensure!(bounds.iter().all(|&bound| bound <= N) && bounds.iter().enumerate().all(is_right), "our answer is wrong");
    Ok(Measurement::new(ms, checksum_of(&Vec::from_iter(bounds.into_iter().map(|bound| bound as u64)))?))
}

fn intersection(device: &Device) -> Result<Measurement> {
    let (left, right) = (rising_on(device, N / 2, 0)?, rising_on(device, N / 2, 1)?);
    let mut common = poisoned(device, N / 2)?;
    let (ms, count) = median_ms(device, || left.intersection_into(&right, &mut common))?;
    common.truncate(count.get()?);
    let mut right = rising(N / 2, 1).peekable();
    let expected = rising(N / 2, 0).filter(|item| {
        while right.next_if(|other| other < item).is_some() {}
        right.next_if_eq(item).is_some()
    });
    Ok(Measurement::new(ms, check(&[&common], expected)?).moving(4 * N, 4 * common.len()))
}
