//! The radix sort's kernels on the CPU.

use std::iter;
use std::sync::OnceLock;

use super::BINS;
use super::ends::Ends;
use super::key::Key;
use super::pieces::Piece;
use super::short::{REACH, SortShortRows, WINDOW, is_short};
use super::sweep::{Carried, Digit, Sweep};
use super::tuning::KEYS_PER_TASK;
use crate::base::Order;
use crate::protocol::Cores;
use crate::views::slice::Slice;

/// A number for each bin.
type Bins = [usize; BINS as usize];

/// # Safety
/// The piece must lie within `from`, which nothing may write meanwhile.
unsafe fn items_of<'a, T>(from: Slice<'a, T>, piece: Piece) -> &'a [T] {
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts(from.items.add(piece.start), piece.len) }
}

/// # Safety
/// The sweep must be as its fields say, in the host's memory.
pub unsafe fn sweep<K: Key, V: Carried>(sweep: &Sweep<K, V>, cores: &dyn Cores) {
    let pieces = sweep.pieces_of(sweep.keys.len().div_ceil(4 * cores.count()).max(KEYS_PER_TASK));
    let counts = Vec::from_iter(iter::repeat_with(OnceLock::new).take(pieces.count()));
    cores.for_each(counts.len(), &|number| {
        // SAFETY: pieces lie within the keys.
        let keys = unsafe { items_of(sweep.keys, pieces.nth(number)) };
        _ = counts[number].set(specialise::<K, _>(
            sweep.digit,
            #[inline(always)]
            |digit| count(keys, digit),
        ));
    });
    let mut starts = Vec::from_iter(counts.into_iter().filter_map(OnceLock::into_inner));
    let mut first = 0;
    while first < starts.len() {
        let Piece { row, start, .. } = pieces.nth(first);
        let end = (first..starts.len()).find(|&number| pieces.nth(number).row != row).unwrap_or(starts.len());
        lay_out(&mut starts[first..end], start);
        first = end;
    }
    cores.for_each(starts.len(), &|number| {
        specialise::<K, _>(
            sweep.digit,
            #[inline(always)]
            // SAFETY: the starts give each piece as much room in each bin as it counted.
            |digit| unsafe { distribute(sweep, digit, pieces.nth(number), starts[number]) },
        );
    });
}

/// Calls `work` from one of two places, so that the sweeps that do not change keys get code of their own.
#[inline(always)]
fn specialise<K: Key, R>(digit: Digit, work: impl Fn(Digit) -> R) -> R {
    match digit.reading.encodes::<K>() || digit.writing.encodes::<K>() {
        true => work(digit),
        false => work(Digit { reading: Order::UNCODED, writing: Order::UNCODED, ..digit }),
    }
}

#[inline(always)]
fn count<K: Key>(keys: &[K], Digit { place, order, reading, .. }: Digit) -> Bins {
    // Neighbours have separate counters, so that equal digits do not wait for each other.
    let (mut counts, (groups, rest)) = ([[0; BINS as usize]; 4], keys.as_chunks::<4>());
    let mut tally = |keys: &[K]| {
        for (counts, &key) in iter::zip(&mut counts, keys) {
            counts[reading.encode(key).digit(order, place as u32) as usize] += 1;
        }
    };
    groups.iter().for_each(|group| tally(group));
    tally(rest);
    std::array::from_fn(|bin| counts.iter().map(|counts| counts[bin]).sum())
}

/// Turns the counts of a row's pieces into the positions at which their bins start.
fn lay_out(pieces: &mut [Bins], mut position: usize) {
    for bin in 0..BINS as usize {
        for piece in &mut *pieces {
            position += std::mem::replace(&mut piece[bin], position);
        }
    }
}

/// # Safety
/// As for `sweep`, and the piece must have the outputs to itself from each of `next` on, as far as it counted.
#[inline(always)]
unsafe fn distribute<K: Key, V: Carried>(sweep: &Sweep<K, V>, digit: Digit, piece: Piece, mut next: Bins) {
    let (Digit { place, order, reading, writing }, values) = (digit, sweep.cargo.values);
    let (moved_keys, moved_values) = (sweep.moved_keys.items, sweep.cargo.moved.items);
    // SAFETY: the caller's promise.
    unsafe {
        for (offset, &key) in items_of(sweep.keys, piece).iter().enumerate() {
            let code = reading.encode(key);
            let next = &mut next[code.digit(order, place as u32) as usize];
            let to = std::mem::replace(next, *next + 1);
            moved_keys.add(to).write(writing.decode(code));
            moved_values.add(to).write(match values.is_empty() {
                true => V::of_rank(piece.rank + offset),
                false => *values.items.add(piece.start + offset),
            });
        }
    }
}

/// # Safety
/// The sort must be as its fields say, in the host's memory.
pub unsafe fn sort_short_rows<K: Key>(sort: &SortShortRows<K>, cores: &dyn Cores) {
    const { assert!(KEYS_PER_TASK.is_multiple_of(WINDOW)) };
    cores.for_each(sort.ends.keys.len().div_ceil(KEYS_PER_TASK), &|task| {
        let (own_start, own_end) = (task * KEYS_PER_TASK, ((task + 1) * KEYS_PER_TASK).min(sort.ends.keys.len()));
        let mut marks = (own_start / 32..(own_end + REACH) / 32).flat_map(|word| {
            let rests = iter::successors(Some(sort.marks_word(word)), |&rest| Some(rest & rest.wrapping_sub(1)));
            rests.take_while(|&rest| rest != 0).map(move |rest| 32 * word + rest.trailing_zeros() as usize)
        });
        let (Some(mut start), mut row) = (marks.next(), Vec::new()) else { return };
        for end in marks {
            if start < own_end && is_short(start, end) {
                // SAFETY: the marks lie within the keys, and only this task has a row that starts here.
                unsafe { sort_row(&sort.ends, start, end, &mut row) };
            }
            start = end;
        }
    });
}

/// # Safety
/// The positions must be those of keys, and this thread's to write.
pub unsafe fn sort_row<K: Key>(ends: &Ends<K>, start: usize, end: usize, row: &mut Vec<(K, u32)>) {
    row.clear();
    row.extend(iter::zip(ends.keys.slice_within(start..end).iter().map(|key| ends.order.encode(key)), 0..));
    // With its rank, each key is distinct, so an unstable sort gives the stable order. Equal integers are alike.
    let key = |code| ends.order.rank_of_code::<K>(code);
    match size_of::<K>() {
        _ if ends.ranks.is_empty() && !K::FORMAT.is_float() => row.sort_unstable_by_key(|&(code, _)| key(code)),
        8 => row.sort_unstable_by_key(|&(code, rank)| u128::from(key(code)) << 32 | u128::from(rank)),
        _ => row.sort_unstable_by_key(|&(code, rank)| key(code) << 32 | u64::from(rank)),
    }
    for (position, &(code, rank)) in iter::zip(start.., &*row) {
        // SAFETY: the caller's promise.
        unsafe { ends.put(position, code, rank) };
    }
}
