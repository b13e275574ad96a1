//! A float sum's error does not grow with its length, on any back end.

use upthrust::{DeviceVec, Jagged, Result, Sum};
use upthrust_tests::pipelines::float_sums;
use upthrust_tests::pipelines::sums::*;

use crate::support::*;

const TENTH: f32 = 0.1;

/// Adding tenths one after another is out by 260 parts in a million after 32,768 of them.
#[track_caller]
fn assert_tenths(sum: f32, count: usize) {
    let exact = f64::from(TENTH) * count as f64;
    assert!((f64::from(sum) - exact).abs() <= 1e-5 * exact, "{count} tenths came to {sum}");
}

#[track_caller]
fn assert_running_tenths(sums: Result<DeviceVec<f32>>, first: usize) {
    (first..).zip(sums.unwrap().to_vec().unwrap()).for_each(|(count, sum)| assert_tenths(sum, count));
}

on_every_device! {
    fn long_float_sums_are_accurate(device) {
        for len in [32_768, if is_slow(device) { 70_001 } else { 300_001 }] {
            let (tenths, ones) = (DeviceVec::filled(device, TENTH, len)?, DeviceVec::filled(device, 1.0, len)?);
            let totals = [Some(tenths.sum()?), Some(tenths.dot(&ones)?), sum_of(&tenths).get()?, positive_total(&tenths).get()?];
            totals.into_iter().for_each(|total| assert_tenths(total.unwrap(), len));
            assert_tenths(tenths.reduce_by_key(&ones, Sum)?.1.get(0)?, len);
            let row = Jagged::from_lengths(tenths.slice(..)?, &upload(device, &[len]))?;
            assert_tenths(row.sum_rows()?.get(0)?, len);

            assert_running_tenths(tenths.inclusive_scan(Sum), 1);
            assert_running_tenths(tenths.exclusive_scan(0.0, Sum), 0);
            assert_running_tenths(tenths.inclusive_scan_by_key(&ones, Sum), 1);
            assert_running_tenths(tenths.exclusive_scan_by_key(&ones, 0.0, Sum), 0);
            assert_running_tenths(float_sums(&tenths).collect(), 1);
            assert_running_tenths(positive_totals(&tenths).collect(), 1);
        }
    }
}

#[test]
fn the_cpu_stays_accurate_over_many_chunks() -> Result<()> {
    let len = 1 << 24;
    let tenths = DeviceVec::filled(&upthrust::Device::cpu(), TENTH, len)?;
    let row = Jagged::from_lengths(tenths.slice(..)?, &upload(tenths.device(), &[len]))?;
    for total in [tenths.sum()?, tenths.inclusive_scan(Sum)?.get(len - 1)?, row.sum_rows()?.get(0)?] {
        assert_tenths(total, len);
    }
    Ok(())
}
