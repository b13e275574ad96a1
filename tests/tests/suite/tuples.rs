//! Results that are nested or long tuples, and the zips and ranges that make them.

use upthrust::prelude::*;
use upthrust::{DeviceTable, Jagged};

use crate::support::*;

/// It has more fields than a partition can have columns.
#[device]
#[derive(Clone, Copy, Debug, PartialEq, Record)]
struct Reading {
    station: u8,
    day: u16,
    hour: u8,
    wind: f32,
    rain: f32,
    pressure: f64,
    is_checked: bool,
    serial: u64,
}

on_every_device! {
    fn a_nested_tuple_has_a_vector_for_each_leaf(device) {
        let host = random_below(1000, 5000, 1);
        let numbers = upload(device, &host);
        let nested = || gpu!(|numbers: Slice<u32>| {
            zip((numbers, numbers.rev(), numbers.map(f64::from))).enumerate().filter(|&(_, (number, ..))| number < 500)
        });
        let (positions, (kept, mirrored, floats)) = nested().collect()?;
        let expected = Vec::from_iter((0..host.len()).filter(|&at| host[at] < 500));
        assert_holds(&positions, &expected);
        assert_holds(&kept, &Vec::from_iter(expected.iter().map(|&at| host[at])));
        assert_holds(&mirrored, &Vec::from_iter(expected.iter().map(|&at| host[host.len() - 1 - at])));
        assert_holds(&floats, &Vec::from_iter(expected.iter().map(|&at| f64::from(host[at]))));
        let mut paged = Vec::new();
        for page in nested().pages(700) {
            let page = page?;
            let (_, (_, mirrored, _)) = page.columns();
            paged.extend_from_slice(mirrored);
        }
        assert_holds(&mirrored, &paged);
    }

    fn totals_by_key_may_be_tuples(device) {
        let numbers = upload(device, &[13u32, 4, 23, 14, 3]);
        let ((digits, are_small), (sums, counts)) = gpu!(|numbers: Slice<u32>| {
            numbers.map(|n| ((n % 10, n < 10), (n, 1u8))).reduce_groups(|a, b| (a.0 + b.0, a.1 + b.1))
        })
        .collect()?;
        assert_eq!((digits.to_vec()?, are_small.to_vec()?), (vec![3, 3, 4, 4], vec![false, true, false, true]));
        assert_eq!((sums.to_vec()?, counts.to_vec()?), (vec![36, 3, 14, 4], vec![2, 1, 1, 1]));
    }

    fn twelve_columns_keep_their_rows(device) {
        let rows = Jagged::from_rows(device, [vec![1u8, 2], vec![], vec![3]])?;
        let columns = gpu!(|rows: Rows<u8>| {
            rows.each_row().map(|n| (n, n, n, n, n, n, 2 * n, n, n, n, n, u64::from(n) << 40)).filter(|item| item.0 != 2).by_row()
        })
        .collect_rows()?;
        assert_eq!(columns.6.to_rows()?, [vec![2], vec![], vec![6]]);
        assert_eq!(columns.11.to_rows()?, [vec![1 << 40], vec![], vec![3 << 40]]);
    }

    fn a_wide_table_is_filtered_and_sorted(device) {
        let reading = |serial: u64| {
            let (small, float) = (serial as u8, serial as f32);
            Reading { station: small, day: 7, hour: !small, wind: float, rain: -float, pressure: 0.5, is_checked: serial % 3 < 2, serial }
        };
        let mut host = Vec::from_iter((0..600).map(reading));
        let readings = DeviceTable::from_rows(device, &host)?;
        let sorted = gpu!(|readings: Table<Reading>| readings.filter(|reading| reading.is_checked).sort_by_key(|reading| reading.hour));
        host.retain(|reading| reading.is_checked);
        host.sort_by_key(|reading| reading.hour);
        assert_eq!(sorted.collect()?.to_rows()?, host);
    }

    fn a_closure_takes_ranges_of_a_slice(device) {
        let numbers = upload(device, &[1u32, 2, 3, 4]);
        let windows = |width: usize| gpu!(|numbers: Slice<u32>, width: usize| {
            tabulate(3, move |at| numbers.as_slice()[at..at + width].iter().sum::<u32>())
        });
        assert_holds(&windows(2).collect()?, &[3, 5, 7]);
        assert!(windows(3).collect().and_then(|sums| sums.to_vec()).is_err_and(|error| error.panic_place().is_some()));
    }
}
