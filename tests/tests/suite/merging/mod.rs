//! Merging, and what is built on it.

mod merges;
mod numbers;
mod searches;
mod sets;
mod sorts;

use std::collections::HashSet;

use upthrust::Result;
use upthrust_tests::pipelines::merging::Keyed;

use crate::support::*;

/// The mask for which the pipelines' comparison is inconsistent.
const NO_ORDER: u32 = 0;

fn in_order<T: Keyed>(mut items: Vec<T>, mask: u32) -> Vec<T> {
    items.sort_by_key(|item| item.key(mask));
    items
}

/// Two sorted inputs and their mask: empty, lopsided or of several tiles, with few or many repeats.
fn sorted_inputs<T: Plain + Keyed>() -> impl Iterator<Item = (Vec<T>, Vec<T>, u32)> {
    let most = 8000.min(40_000 / size_of::<T>());
    let shapes = [(0, 0, 1), (0, 33, 7), (1, 0, 7), (255, 257, 0xFF), (256, 257, 0x3F), (most, 3, 0xFF), (9, most, 3)];
    let long = [0xFFF, 0xFF, 1].map(|mask| (most + 1, most - 7, mask));
    let input = |len, seed, mask| in_order(random(len, seed), mask);
    shapes.into_iter().chain(long).map(move |(left, right, mask)| (input(left, 1, mask), input(right, 2, mask), mask))
}

/// What a set operation keeps, by Thrust's rules: lone items of the left, its matched ones, and lone ones of the right.
fn combined<T: Copy, K: Ord>(left: &[T], right: &[T], key: impl Fn(&T) -> K, keeps: [bool; 3]) -> Vec<T> {
    let (mut left, mut right, mut kept) = (left, right, Vec::new());
    loop {
        let kind = match (left.first(), right.first()) {
            (None, None) => return kept,
            (Some(a), Some(b)) => (key(a).cmp(&key(b)) as isize + 1) as usize,
            (Some(_), None) => 0,
            (None, Some(_)) => 2,
        };
        let taken = [(&mut left, kind < 2), (&mut right, kind > 0)]
            .map(|(side, goes_on)| if goes_on { side.split_off_first() } else { None });
        kept.extend(taken[0].or(taken[1]).filter(|_| keeps[kind]));
    }
}

const UNION: [bool; 3] = [true, true, true];
const INTERSECTION: [bool; 3] = [false, true, false];
const DIFFERENCE: [bool; 3] = [true, false, false];
const SYMMETRIC_DIFFERENCE: [bool; 3] = [true, false, true];

/// Checks all that is promised of bad input: a result has only items of it.
#[track_caller]
fn assert_error_or_among(result: Result<Vec<u32>>, inputs: &[&[u32]]) {
    let known: HashSet<u32> = inputs.concat().into_iter().collect();
    match result {
        Ok(items) => assert!(items.iter().all(|item| known.contains(item))),
        // The standard library's sort may notice, and panic.
        Err(error) => assert!(error.bad_data().is_some() || error.to_string().contains("total order"), "{error}"),
    }
}
