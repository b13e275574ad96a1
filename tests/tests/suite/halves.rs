//! `f16` and `bf16`, whose every result is that of the same work in `f32`, rounded once.

use std::iter::zip;

use half::{bf16, f16};
use upthrust::prelude::*;
use upthrust::{DenseMatrix, Device, DeviceSlice, DeviceVec, Jagged, Result};

use crate::support::*;

/// What the oracles need of either type. They convert by the half crate's own functions.
trait Half: Number<Wide = f64> + Plain + Float + Into<f32> {
    fn nearest(value: f32) -> Self {
        Self::from(value).unwrap()
    }

    fn value(&self) -> f32 {
        (*self).into()
    }
}

impl Half for f16 {}
impl Half for bf16 {}

#[track_caller]
fn assert_bits<T: Half>(actual: &DeviceSlice<T>, expected: impl IntoIterator<Item = T>) {
    let bits = |halves: &[T]| bytemuck::cast_slice::<T, u16>(halves).to_vec();
    assert_same(&bits(&actual.to_vec().unwrap()), &bits(&Vec::from_iter(expected)));
}

/// Arbitrary bits, among which are both zeros, both infinities and NaNs of either sign.
fn awkward<T: Half>(len: usize, seed: u64) -> Vec<T> {
    let (mut halves, zero) = (random::<T>(len, seed), T::zero());
    halves[..8].copy_from_slice(&[zero, -zero, zero, T::infinity(), -T::nan(), T::nan(), T::nan(), T::neg_infinity()]);
    halves
}

fn sorted<T: Half>(halves: &[T]) -> Vec<T> {
    let mut sorted = halves.to_vec();
    sorted.sort_by(float_order);
    sorted
}

fn check_order<T: Half>(device: &Device) -> Result<()> {
    for len in [300, 17_000] {
        let host = awkward::<T>(len, 1);
        let (halves, mut greatest_first) = (upload(device, &host), Vec::from_iter(0..len));
        greatest_first.sort_by(|&left, &right| float_order(&host[right], &host[left]));
        assert_bits(&*halves.sorted()?, sorted(&host));
        assert_holds(&*halves.argsort_descending()?, &greatest_first);
        assert_bits(&*halves.bottom_k(9)?, sorted(&host)[..9].to_vec());
        assert_holds(&*halves.positions_of_top_k(9)?, &greatest_first[..9]);
        assert!(halves.max()?.is_some_and(T::is_nan));
        assert_eq!(halves.position_of_min()?, Some(4));
    }
    let (left, right) = (sorted(&awkward::<T>(900, 2)), sorted(&awkward::<T>(500, 3)));
    let (on_left, on_right) = (upload(device, &left), upload(device, &right));
    assert_bits(&*on_left.merge(&on_right)?, sorted(&[&left[..], &right].concat()));
    let below = |needle| left.partition_point(|item| float_order(item, needle).is_lt());
    assert_holds(&*on_left.lower_bound(&on_right)?, &Vec::from_iter(right.iter().map(below)));
    assert_bits(&*on_left.intersection(&on_left)?, left.clone());
    assert!(on_left.is_sorted()?);

    let rows = [awkward::<T>(40, 4), vec![], awkward::<T>(9, 5)];
    let sorted_rows = Jagged::from_rows(device, &rows)?.sorted_within_rows()?;
    assert_bits(sorted_rows.values(), rows.iter().flat_map(|row| sorted(row)));
    Ok(())
}

fn check_queries<T: Half>(device: &Device) -> Result<()> {
    let mut host = awkward::<T>(3000, 1);
    let (halves, mut firsts) = (upload(device, &host), host.clone());
    firsts.dedup();
    assert_bits(&*halves.unique()?, firsts);
    assert_eq!(halves.count(-T::zero())?, host.iter().filter(|half| half.is_zero()).count());
    assert_eq!(halves.mismatch(&halves)?, Some(4));
    let in_bin = |bin| host.iter().filter(|half| half.value().floor() == bin as f32).count();
    assert_holds(&*halves.histogram(T::nearest(-3.0)..T::nearest(4.0), 7)?, &Vec::from_iter((-3..4).map(in_bin)));

    host.retain(|half| half.is_finite());
    let (finite, ends) = (upload(device, &host), sorted(&host));
    assert_eq!(finite.min_max()?, Some((ends[0], ends[ends.len() - 1])));
    assert_eq!(finite.position_of_max()?, host.iter().position(|half| Some(half) == ends.last()));
    assert_eq!(finite.inclusive_scan(Min)?.to_vec()?, running(host, T::min));
    Ok(())
}

/// In either type, a sum of so many ones and twos would stop growing long before its end.
fn check_sums<T: Half>(device: &Device) -> Result<()> {
    const LEN: usize = 18_000;
    let values = Vec::from_iter(random_below(3, LEN, 1).into_iter().map(|number| number as f32));
    let halves = upload(device, &Vec::from_iter(values.iter().copied().map(T::nearest)));
    let sums_from = |initial, values: &[f32]| running_before(initial, values, |left, right| left + right);
    let sums = |values: &[f32]| running(values.iter().copied(), |left, right| left + right);
    let total = |values: &[f32]| T::nearest(values.iter().sum());
    assert_eq!((halves.sum()?, halves.widened_sum()?), (total(&values), sums(&values)[LEN - 1].into()));
    assert_eq!(halves.dot(&halves)?, T::nearest(values.iter().map(|value| value * value).sum()));
    assert_bits(&*halves.inclusive_scan(Sum)?, sums(&values).into_iter().map(T::nearest));
    assert_bits(&*halves.exclusive_scan(T::nearest(0.5), Sum)?, sums_from(0.5, &values).into_iter().map(T::nearest));
    assert_eq!(halves.widened_inclusive_sum()?.get(LEN - 1)?, f64::from(sums(&values)[LEN - 1]));
    let steps = zip([0.0].iter().chain(&values), &values).map(|(previous, value)| T::nearest(value - previous));
    assert_bits(&*halves.adjacent_difference()?, steps);
    assert_bits(&*DeviceVec::sequence(device, T::one(), T::one(), 5000)?, (1..=5000).map(|n| T::nearest(n as f32)));

    let keys = upload(device, &Vec::from_iter((0..LEN).map(|position| (position / 6000) as u32)));
    let thirds = || values.chunks(6000);
    assert_bits(&halves.reduce_by_key(&keys, Sum)?.1, thirds().map(total));
    assert_bits(&halves.reduce_groups(&keys, Sum)?.1, thirds().map(total));
    assert_eq!(halves.widened_sum_by_key(&keys)?.1.get(0)?, f64::from(sums(&values)[5999]));
    assert_bits(&*halves.inclusive_scan_by_key(&keys, Sum)?, thirds().flat_map(sums).map(T::nearest));
    assert_bits(&*halves.as_matrix(DenseMatrix::row_major(3, 6000))?.reduce_rows(T::zero(), Sum)?, thirds().map(total));
    assert_bits(&*halves.as_matrix(DenseMatrix::row_major(LEN, 1))?.reduce_columns(T::zero(), Sum)?, [total(&values)]);
    let mut bins = DeviceVec::zeroed(device, 3)?;
    bins.scatter_reduce(&keys, &halves, Sum)?;
    assert_bits(&bins, thirds().map(total));
    Ok(())
}

on_every_device! {
    fn halves_have_the_one_order(device) {
        for_each_type!(check_order(device): f16, bf16);
    }

    fn halves_are_compared_and_counted_as_floats(device) {
        for_each_type!(check_queries(device): f16, bf16);
    }

    fn sums_of_halves_are_taken_in_f32(device) {
        for_each_type!(check_sums(device): f16, bf16);
    }

    fn closures_can_use_halves(device) {
        let ones = DeviceVec::filled(device, f16::ONE, 5000)?;
        let sum = gpu!(|ones: Slice<f16>| ones.map(|one| bf16::from_f32(one.to_f32() * 2.0)).sum());
        assert_eq!(sum.get()?, Some(bf16::from_f32(10_000.0)));
    }
}
