//! Calls as a new user writes them, beside `peers/everyday.cuh`. Floats are small whole numbers, so their sums are exact.

use anyhow::{Context, Result};
use rayon::prelude::*;
use upthrust::prelude::*;
use upthrust::{Device, DeviceVec};

use super::{EVERYDAY_LEN as LEN, Row, poisoned, row};
use crate::measure::{Measurement, check, check_items, median_ms};
use crate::pipelines::{scramble, scrambled, small_float, small_floats};

pub const ROWS: &[Row] = &[
    row("costly-sum", 1.0, None, costly_sum),
    row("stencil", 0.9, None, stencil),
    row("moments", 0.95, None, moments),
    row("reduce-288-bytes", 0.9, None, reduce_wide),
    row("filter-100-bytes", 0.95, None, filter_wide),
    row("reduce-by-key-u64", 0.95, None, reduce_by_wide_key),
    row("position-of-min", 0.95, None, position_of_min),
    row("position-early", 0.8, None, position_early),
    row("scatter", 0.8, None, scatter),
    row("sort-records", 1.0, None, sort_records),
    row("sort-12-bits", 1.0, None, sort_low_keys),
    row("argsort", 0.9, None, argsort),
];

/// How many of 10,000 points of a square lie in its quarter circle.
#[device]
fn hits(seed: usize) -> u64 {
    let mut state = scramble(seed);
    let mut next = || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        state >> 17
    };
    (0..10_000).filter(|_| next().pow(2) + next().pow(2) < 1 << 30).count() as u64
}

fn costly_sum(device: &Device) -> Result<Measurement> {
    let (ms, sum) = median_ms(device, || gpu!(device, |len: usize = 30_000| tabulate(len, hits).sum()).get())?;
    Ok(Measurement::new(ms, check_items(sum, [(0..30_000).into_par_iter().map(hits).sum()])?))
}

/// The greatest of each pixel's neighbours.
fn stencil(device: &Device) -> Result<Measurement> {
    const SIDE: usize = 4096;
    let (image, mut output) = (scrambled(device, SIDE * SIDE).collect()?, poisoned(device, SIDE * SIDE)?);
    let dilate = |output: &mut DeviceVec<u32>| {
        gpu!(|image: Slice<u32>, side: isize = SIDE as isize| tabulate(image.len(), move |at| {
            let mut greatest = 0;
            for down in [-side, 0, side] {
                for across in [-1, 0, 1] {
                    greatest = greatest.max(image.get(at.wrapping_add_signed(down + across)).unwrap_or(0));
                }
            }
            greatest
        }))
        .write_to(output)
    };
    let (ms, _) = median_ms(device, || dilate(&mut output))?;
    let neighbours = |at: usize| (0..9).map(move |step| (at + step / 3 * SIDE + step % 3).wrapping_sub(SIDE + 1));
    let expected =
        (0..SIDE * SIDE).map(|at| neighbours(at).filter(|&at| at < SIDE * SIDE).map(scramble).fold(0, u32::max));
    Ok(Measurement::new(ms, check(&[&output], expected)?).moving(4 * SIDE * SIDE, 4 * SIDE * SIDE))
}

#[device]
fn powers(x: f32) -> [f64; 5] {
    let x = f64::from(x);
    [1.0, x, x * x, x * x * x, x * x * x * x]
}

#[device]
fn add_all<const N: usize>(left: [f64; N], right: [f64; N]) -> [f64; N] {
    core::array::from_fn(|index| left[index] + right[index])
}

fn moments(device: &Device) -> Result<Measurement> {
    let items = small_floats(device, LEN).collect()?;
    let (ms, sums) = median_ms(device, || gpu!(|items: Slice<f32>| items.map(powers).reduce(add_all)).get())?;
    let expected = (0..LEN).into_par_iter().map(|at| powers(small_float(at))).reduce(|| [0.0; 5], add_all);
    let whole = |sums: [f64; 5]| sums.map(|sum| sum as u64);
    Ok(Measurement::new(ms, check_items(whole(sums.context("no total")?), whole(expected))?).moving(4 * LEN, 0))
}

/// Six sums for each of six groups.
#[device]
fn in_its_group(item: u32) -> [f64; 36] {
    core::array::from_fn(
        |cell| if cell / 6 == item as usize % 6 { f64::from(item >> (8 + 4 * (cell % 6)) & 15) } else { 0.0 },
    )
}

fn reduce_wide(device: &Device) -> Result<Measurement> {
    let items = scrambled(device, 60_000_000).collect()?;
    let (ms, sums) = median_ms(device, || gpu!(|items: Slice<u32>| items.map(in_its_group).reduce(add_all)).get())?;
    let expected = (0..items.len()).into_par_iter().map(|at| in_its_group(scramble(at))).reduce(|| [0.0; 36], add_all);
    let whole = |sums: [f64; 36]| sums.map(|sum| sum as u64);
    Ok(Measurement::new(ms, check_items(whole(sums.context("no total")?), whole(expected))?))
}

/// The items of `scrambled`, `N` to a record.
fn records<const N: usize>(len: usize) -> Vec<[u32; N]> {
    (0..len).into_par_iter().map(|record| std::array::from_fn(|word| scramble(N * record + word))).collect()
}

fn words<const N: usize>(records: Vec<[u32; N]>) -> impl Iterator<Item = u64> {
    records.into_iter().flatten().map(u64::from)
}

fn filter_wide(device: &Device) -> Result<Measurement> {
    let mut host = records::<25>(1 << 23);
    let (items, mut kept) = (DeviceVec::from_slice(device, &host)?, DeviceVec::zeroed(device, host.len())?);
    let (ms, count) = median_ms(device, || {
        gpu!(|items: Slice<[u32; 25]>| items.filter(|item| item[0] < 1 << 31)).write_to(&mut kept)
    })?;
    kept.truncate(count.get()?);
    host.retain(|item| item[0] < 1 << 31);
    Ok(Measurement::new(ms, check_items(words(kept.to_vec()?), words(host))?)
        .moving(100 * items.len(), 100 * kept.len()))
}

fn reduce_by_wide_key(device: &Device) -> Result<Measurement> {
    let (keys, values) =
        gpu!(device, |len: usize = LEN / 2| tabulate(len, |at| (at as u64 / 10, f64::from(small_float(at)))))
            .collect()?;
    let (mut firsts, mut sums) = (DeviceVec::zeroed(device, LEN / 20)?, DeviceVec::zeroed(device, LEN / 20)?);
    let (ms, _) = median_ms(device, || values.reduce_by_key_into(&keys, Sum, &mut firsts, &mut sums))?;
    check(&[&firsts], 0..LEN as u64 / 20)?;
    let expected = (0..LEN / 20).map(|run| (0..10).map(|rank| small_float(10 * run + rank) as u64).sum());
    Ok(Measurement::new(ms, check_items(sums.to_vec()?.into_iter().map(|sum| sum as u64), expected)?)
        .moving(8 * LEN, 16 * LEN / 20))
}

fn position_of_min(device: &Device) -> Result<Measurement> {
    let items = gpu!(device, |len: usize = LEN| tabulate(len, |at| (scramble(at + 1) >> 8) as f32)).collect()?;
    let (ms, found) = median_ms(device, || items.position_of_min())?;
    let expected = (0..LEN).min_by_key(|at| scramble(at + 1) >> 8);
    Ok(Measurement::new(ms, check_items(found.map(|at| at as u64), expected.map(|at| at as u64))?).moving(4 * LEN, 0))
}

fn position_early(device: &Device) -> Result<Measurement> {
    let items = scrambled(device, LEN).collect()?;
    let (ms, found) = median_ms(device, || items.position(scramble(LEN / 100)))?;
    // The peer leaves its answer on the device, and so does this.
    let (mut unread, wanted) = (DeviceVec::zeroed(device, 1)?, scramble(LEN / 100));
    let (unread_ms, _) = median_ms(device, || {
        gpu!(|items: Slice<u32>, wanted: u32| items.position(move |item| item == wanted)).get_into(&mut unread)
    })?;
    check_items(unread.to_vec()?.into_iter().map(|at| at as u64), [LEN as u64 / 100])?;
    let note = Some(format!("with its answer left on the device, as the peer's is, it takes {unread_ms:.4} ms"));
    Ok(Measurement { note, ..Measurement::new(ms, check_items(found.map(|at| at as u64), [LEN as u64 / 100])?) })
}

/// A permutation of the positions, since the factor is prime to their number.
#[device]
fn shuffled(position: usize, len: usize) -> u32 {
    (position * 2_654_435_761 % len) as u32
}

fn scatter(device: &Device) -> Result<Measurement> {
    let indices = gpu!(device, |len: usize = LEN| tabulate(len, move |at| shuffled(at, len))).collect()?;
    let (values, mut output, mut expected) = (scrambled(device, LEN).collect()?, poisoned(device, LEN)?, vec![0; LEN]);
    let (ms, ()) = median_ms(device, || output.scatter(&indices, &values))?;
    (0..LEN).for_each(|at| expected[shuffled(at, LEN) as usize] = scramble(at));
    Ok(Measurement::new(ms, check(&[&output], expected.into_iter())?))
}

fn sort_records(device: &Device) -> Result<Measurement> {
    let mut host = records::<4>(LEN / 4);
    let items = DeviceVec::from_slice(device, &host)?;
    let (ms, sorted) =
        median_ms(device, || gpu!(|items: Slice<[u32; 4]>| items.sort_by_key(|item| item[0])).collect())?;
    host.par_sort_by_key(|item| item[0]);
    Ok(Measurement::new(ms, check_items(words(sorted.to_vec()?), words(host))?))
}

fn sort_low_keys(device: &Device) -> Result<Measurement> {
    let keys = gpu!(device, |len: usize = LEN| tabulate(len, |at| scramble(at) >> 20)).collect()?;
    let (ms, sorted) = median_ms(device, || keys.sorted())?;
    let mut expected = keys.to_vec()?;
    expected.par_sort_unstable();
    Ok(Measurement::new(ms, check(&[&sorted], expected.into_iter())?))
}

fn argsort(device: &Device) -> Result<Measurement> {
    let keys = scrambled(device, LEN).collect()?;
    let (ms, order) = median_ms(device, || keys.argsort())?;
    let mut expected = Vec::from_iter((0..LEN).map(|at| u64::from(scramble(at)) << 32 | at as u64));
    expected.par_sort_unstable();
    let order = order.to_vec()?.into_iter().map(|at| at as u64);
    Ok(Measurement::new(ms, check_items(order, expected.into_iter().map(|word| word & 0xFFFF_FFFF))?))
}
