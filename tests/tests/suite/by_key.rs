//! Runs of equal keys.

use std::fmt::Debug;
use std::iter;

use upthrust::internal::BuiltFor;
use upthrust::{Cause, Device, DeviceVec, Max, Min, Number, Operator, Result, Sum, WrappingSum};
use upthrust_tests::pipelines::*;

use crate::support::*;

/// Keys in runs of these lengths. Within a run they differ in the last digit.
fn keys_in_runs(lengths: &[u32]) -> Vec<u32> {
    let runs = lengths.iter().filter(|&&length| length > 0).zip(0..);
    runs.flat_map(|(&length, run)| (0..length).map(move |rank| run % 7 * 10 + (rank + 3) % 10)).collect()
}

fn runs_of<K: Copy, T: Copy>(keys: &[K], values: &[T], same: impl Fn(K, K) -> bool) -> Vec<(K, Vec<T>)> {
    let pairs = Vec::from_iter(iter::zip(keys.iter().copied(), values.iter().copied()));
    pairs.chunk_by(|a, b| same(a.0, b.0)).map(|run| (run[0].0, run.iter().map(|pair| pair.1).collect())).collect()
}

fn check_joins<T: Joinable + Plain>(device: &Device, lengths: &[u32]) -> Result<()>
where
    joined_by_key: BuiltFor<(T,)>,
    joined_so_far_by_key: BuiltFor<(T,)>,
{
    let keys = keys_in_runs(lengths);
    let values = invertible(random::<T>(keys.len(), 1));
    let (runs, device_keys, device_values) =
        (runs_of(&keys, &values, |a, b| a / 10 == b / 10), upload(device, &keys), upload(device, &values));
    let so_far = Vec::from_iter(runs.iter().map(|run| running(run.1.iter().copied(), T::join)));
    assert_holds(&*joined_so_far_by_key(&device_keys, &device_values).collect()?, &so_far.concat());
    let (firsts, totals) = joined_by_key(&device_keys, &device_values).collect()?;
    assert_holds(&firsts, &Vec::from_iter(runs.iter().map(|run| run.0)));
    assert_holds(&totals, &Vec::from_iter(so_far.iter().map(|run| run[run.len() - 1])));
    Ok(())
}

fn check_built_in<K: Number + Debug, T: Number + Debug, O: Operator>(device: &Device, operator: O) -> Result<()> {
    let lengths =
        [random_below(9, 500, 1), vec![9000, 1, 1], random_below(300, 30, 2), random_below(9, 200, 3)].concat();
    let keys = Vec::from_iter(keys_in_runs(&lengths).into_iter().map(|key| K::from(key / 10).unwrap()));
    let (values, initial) = (small_numbers::<T>(keys.len(), 2), T::from(3).unwrap());
    let (runs, skewed_keys, skewed_values) =
        (runs_of(&keys, &values, |a, b| a == b), skewed(device, &keys, 1), skewed(device, &values, 3));
    let (device_keys, device_values) = (skewed_keys.slice(1..)?, skewed_values.slice(3..)?);
    let so_far = Vec::from_iter(runs.iter().map(|run| running(run.1.iter().copied(), O::apply)));
    assert_holds(&*device_values.inclusive_scan_by_key(&device_keys, operator)?, &so_far.concat());
    let before = Vec::from_iter(runs.iter().flat_map(|run| running_before(initial, &run.1, O::apply)));
    assert_holds(&*device_values.exclusive_scan_by_key(&device_keys, initial, operator)?, &before);
    let (firsts, totals) = device_values.reduce_by_key(&device_keys, operator)?;
    assert_holds(&firsts, &Vec::from_iter(runs.iter().map(|run| run.0)));
    assert_holds(&totals, &Vec::from_iter(so_far.iter().map(|run| run[run.len() - 1])));
    Ok(())
}

fn check_run_lengths<T: Number + Debug>(device: &Device) -> Result<()> {
    let items =
        Vec::from_iter(keys_in_runs(&random_below(40, 900, 1)).into_iter().map(|key| T::from(key / 10).unwrap()));
    let (firsts, lengths): (Vec<_>, Vec<_>) = items.chunk_by(T::eq).map(|run| (run[0], run.len())).unzip();
    let mut numbers = upload(device, &items);
    let encoded = numbers.run_length_encode()?;
    assert_holds(&encoded.0, &firsts);
    assert_holds(&encoded.1, &lengths);
    assert_holds(&*encoded.0.run_length_decode(&encoded.1)?, &items);
    numbers.dedup()?;
    assert_holds(&numbers, &firsts);
    Ok(())
}

on_every_device! {
    fn runs_of_any_lengths_are_scanned_and_totalled_in_order(device) {
        for lengths in row_shapes().into_iter().chain([vec![30_000; 3], vec![8191, 1, 8192, 1023, 1025]]) {
            check_joins::<Affine>(device, &lengths)?;
        }
        check_joins::<[u8; 3]>(device, &random_below(50, 500, 1))?;
        check_joins::<[Affine; 128]>(device, &[3, 1, 70, 1, 200, 33])?;
    }

    fn runs_end_at_every_tile_edge(device) {
        for len in edges(9000) {
            check_joins::<Affine>(device, &[len as u32 / 2, len.div_ceil(2) as u32])?;
        }
    }

    fn an_exclusive_scan_starts_each_run_from_the_initial_value(device) {
        for lengths in row_shapes() {
            let keys = keys_in_runs(&lengths);
            let (values, initial) = (invertible(random::<Affine>(keys.len(), 1)), affine(5));
            let expected = runs_of(&keys, &values, |a, b| a / 10 == b / 10).into_iter().flat_map(|run| running_before(initial, &run.1, Affine::join));
            assert_holds(&*joined_before_by_key(&upload(device, &keys), &upload(device, &values), initial).collect()?, &Vec::from_iter(expected));
        }
    }

    fn every_key_and_value_type_is_built_in(device) {
        check_built_in::<u32, u32, _>(device, Sum)?;
        check_built_in::<u32, u32, _>(device, WrappingSum)?;
        check_built_in::<f32, i64, _>(device, Sum)?;
        check_built_in::<u8, f32, _>(device, Sum)?;
        check_built_in::<i64, f64, _>(device, Sum)?;
        check_built_in::<i16, i8, _>(device, WrappingSum)?;
        check_built_in::<i32, i8, _>(device, Min)?;
        check_built_in::<f64, u16, _>(device, WrappingSum)?;
        check_built_in::<u32, i16, _>(device, Max)?;
        check_built_in::<u32, f32, _>(device, Min)?;
        check_built_in::<usize, f64, _>(device, Max)?;
        for_each_type!(check_run_lengths(device): u8, i16, u32, f32, i64, f64);
    }

    fn operands_keep_their_order_and_are_real(device) {
        let functions = |pairs: [(u32, u32); 5]| pairs.map(|(scale, shift)| Affine { scale, shift });
        let values = upload(device, &functions([(2, 1), (3, 0), (1, 5), (5, 2), (2, 3)]));
        let scanned = joined_so_far_by_key(&upload(device, &[40, 40, 40, 90, 90]), &values).collect()?;
        assert_holds(&scanned, &functions([(2, 1), (6, 3), (6, 8), (5, 2), (10, 7)]));
        assert_holds(&*wary_maxima_by_key(&upload(device, &[1; 3]), &upload(device, &[6, 15, 10])).collect()?, &[6, 15, 15]);
        assert_holds(&*wary_maxima_by_key(&upload(device, &[1]), &upload(device, &[6])).collect()?, &[6]);
    }

    fn float_sums_by_key_repeat_bit_for_bit(device) {
        let (len, runs) = if is_slow(device) { (40_000, 4) } else { (1_000_000, 50) };
        let values = upload(device, &Vec::from_iter([1e8f32, 1.0, -1e8, 1.0].into_iter().cycle().take(len)));
        let keys = DeviceVec::filled(device, 7u32, len)?;
        let sums = || Ok::<_, upthrust::Error>((values.inclusive_scan_by_key(&keys, Sum)?.to_vec()?, values.reduce_by_key(&keys, Sum)?.1.to_vec()?));
        let first = sums()?;
        for _ in 1..runs {
            assert!(sums()? == first);
        }
    }

    fn each_nan_is_a_run_and_the_zeros_are_one(device) {
        let is_nan = |keys: DeviceVec<f32>| Vec::from_iter(keys.to_vec().unwrap().into_iter().map(f32::is_nan));
        let keys = upload(device, &[f32::NAN, 2.5, 2.5, f32::NAN, f32::NAN]);
        let ((firsts, sums), lengths) = (upload(device, &[1, 2, 3, 4, 5]).reduce_by_key(&keys, Sum)?, keys.run_length_encode()?.1);
        assert_eq!((is_nan(firsts), sums.to_vec()?, lengths.to_vec()?), (vec![true, false, true, true], vec![1, 5, 4, 5], vec![1, 2, 1, 1]));
        assert_eq!(is_nan(keys.unique()?), [true, false, true, true]);
        let wide = upload(device, &[-0.0, 0.0, f64::NAN, f64::NAN]);
        assert_eq!(wide.unique()?.get(0)?.to_bits(), (-0.0f64).to_bits());
        assert_holds(&upload(device, b"abcd").unique_by_key(&wide)?.1, b"acd");
    }

    fn a_runs_key_is_its_first(device) {
        let keys = upload(device, &[21, 27, 24, 35, 31, 22]);
        let (firsts, totals) = joined_by_key(&keys, &upload(device, &[1, 2, 3, 4, 5, 6].map(|n| [0, n, 0]))).collect()?;
        assert_eq!((firsts.to_vec()?, totals.to_vec()?), (vec![21, 35, 22], vec![[0, 6, 0], [0, 9, 0], [0, 6, 0]]));
        let (firsts, values) = firsts_by_key(&keys, &upload(device, &[1, 2, 3, 4, 5, 6])).collect()?;
        assert_eq!((firsts.to_vec()?, values.to_vec()?), (vec![21, 35, 22], vec![1, 4, 6]));
        // A range cuts a run for a total, and not for a filter, whose pieces must make up the whole.
        assert_holds(&joined_by_key(&keys, &upload(device, &[[0; 3]; 6])).range(1..4).collect()?.0, &[27, 35]);
        assert_holds(&firsts_by_key(&keys, &upload(device, &[0; 6])).range(1..4).collect()?.0, &[35]);
    }

    fn an_expansion_has_runs_too(device) {
        let sizes = random_below(5, 4000, 1);
        let expanded = Vec::from_iter(sizes.iter().flat_map(|&size| iter::repeat_n(size, size as usize)));
        let (firsts, lengths) = lengths_of_expanded_runs(&upload(device, &sizes)).collect()?;
        assert_eq!((firsts.to_vec()?, lengths.to_vec()?), expanded.chunk_by(u32::eq).map(|run| (run[0], run.len())).unzip());
    }

    fn a_long_run_is_counted_once(device) {
        let len = if is_slow(device) { 20_000 } else { 20_000_000 };
        assert_eq!(lengths_of_expanded_runs(&upload(device, &[len, 1])).count()?, 2);
    }

    fn a_scan_by_key_reports_its_first_fault_in_any_tile(device) {
        let table = upload(device, &[1u32, 2, 3]);
        for first_bad in [0, 300, 8191, 16_384, 16_700, 19_999] {
            let mut keys = vec![2; 20_000];
            (keys[first_bad], keys[19_999]) = (3, 9);
            assert_refused(looked_up_running_sums_by_key(&upload(device, &keys), &table).collect()?.to_vec(), Cause::OutOfRange, first_bad);
        }
    }

    fn bad_keys_and_short_outputs_are_refused(device) {
        let (keys, mut indices) = (upload(device, &[1u32, 2, 3]), vec![0; 20_000]);
        assert_refused(keys.reduce_by_key(&*keys.slice(1..)?, Sum), Cause::UnequalLengths, 2);
        assert_refused(keys.inclusive_scan_by_key(&*keys.slice(1..)?, Sum), Cause::UnequalLengths, 2);
        let (mut firsts, mut sums) = (upload(device, &[0; 2]), upload(device, &[0; 2]));
        assert_refused(keys.reduce_by_key_into(&keys, Sum, &mut firsts, &mut sums)?.get(), Cause::OutputTooSmall, 2);
        (indices[8191], indices[15_000]) = (3, 9);
        assert_refused(looked_up_sums_by_key(&upload(device, &indices), &keys).collect(), Cause::OutOfRange, 8191);
    }
}
