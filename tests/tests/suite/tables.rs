//! Records that are stored as columns, flat and jagged.

use upthrust::prelude::*;
use upthrust::{Device, DeviceTable, DeviceVec, Error, JaggedTable};

use crate::support::*;

#[device]
#[derive(Clone, Copy, Debug, PartialEq, Record)]
struct Order {
    price: u32,
    count: u8,
    is_paid: bool,
    place: [u16; 3],
}

/// It has more fields than a job can yield.
#[device]
#[derive(Clone, Copy, Debug, PartialEq, Record)]
struct Wide {
    a: u8,
    b: u16,
    c: u32,
    d: u64,
    e: i8,
    f: i16,
    g: f32,
}

fn orders(len: usize) -> Vec<Order> {
    let order =
        |bits: u32| Order { price: bits >> 22, count: bits as u8, is_paid: bits & 256 > 0, place: [1, bits as u16, 3] };
    random(len, 1).into_iter().map(order).collect()
}

on_every_device! {
    fn a_table_is_read_by_rows_and_by_columns(device) {
        for len in [0, 1, 33, 20_001] {
            let rows = orders(len);
            let table = DeviceTable::from_rows(device, &rows)?;
            assert_same(&table.to_rows()?, &rows);
            let bills = gpu!(|table: Table<Order>| table.map(|order| order.price * u32::from(order.count))).collect()?;
            assert_holds(&bills, &Vec::from_iter(rows.iter().map(|order| order.price * u32::from(order.count))));
            let prices = gpu!(|table: Table<Order>| table.price.rev()).collect()?;
            assert_holds(&prices, &Vec::from_iter(rows.iter().rev().map(|order| order.price)));
        }
    }

    fn records_are_filtered_sorted_and_reduced_into_tables(device) {
        let rows = orders(20_001);
        let table = DeviceTable::from_rows(device, &rows)?;
        let mut expected = Vec::from_iter(rows.iter().copied().filter(|order| order.is_paid));
        let paid = || gpu!(|table: Table<Order>| table.filter(|order| order.is_paid));
        let (kept, mut paged) = (paid().collect()?, Vec::new());
        assert_same(&kept.to_rows()?, &expected);
        for page in paid().pages(4000) {
            paged.extend_from_slice(page?.columns().count);
        }
        assert_holds(&kept.count, &paged);

        let mut sorted = DeviceTable::from_rows(device, &expected)?;
        gpu!(|kept: Table<Order>| kept.sort_by_key(|order| order.price)).write_to(&mut sorted)?;
        expected.sort_by_key(|order| order.price);
        assert_same(&sorted.to_rows()?, &expected);
        let cheapest = gpu!(|kept: Table<Order>| kept.min_by(|a, b| a.price.cmp(&b.price))).get()?;
        assert_eq!(cheapest, Some(expected[0]));
    }

    fn a_wide_table_is_filtered_by_its_indices(device) {
        let wide = |n: u8| Wide { a: n, b: 2, c: 3 * u32::from(n), d: 4, e: -5, f: -i16::from(n), g: f32::from(n) };
        let table = DeviceTable::from_rows(device, &Vec::from_iter((0..200).map(wide)))?;
        let indices = gpu!(|table: Table<Wide>| table.enumerate().filter_map(|(at, row)| (row.g > 196.5).then_some(at)));
        assert_eq!(table.gather(&*indices.collect()?)?.to_rows()?, [197, 198, 199].map(wide));
    }

    fn a_filter_of_wide_rows_keeps_any_share_in_order(device) {
        for (len, floor) in [(0, 0), (1, 0), (4096, 0), (4097, 128), (20_001, 250), (9000, 256)] {
            let row = |bits: u64| Wide { a: bits as u8, b: 1, c: (bits >> 32) as u32, d: bits, e: -2, f: 3, g: 0.5 };
            let rows = Vec::from_iter(random(len, 1).into_iter().map(row));
            let (table, kept) = (DeviceTable::from_rows(device, &rows)?, rows.iter().filter(|row| u32::from(row.a) >= floor));
            let parts = || gpu!(|table: Table<Wide>, floor: u32| {
                table.filter(move |row| u32::from(row.a) >= floor).map(|row| row.d ^ u64::from(row.c))
            });
            let expected = Vec::from_iter(kept.map(|row| row.d ^ u64::from(row.c)));
            assert_holds(&*parts().collect()?, &expected);
            assert_writes(device, (1, expected.len()), &expected, |output| parts().write_to(output));
        }
    }

    fn jagged_columns_share_their_offsets(device) {
        let mut records = orders(6000).into_iter();
        let rows = Vec::from_iter([0, 1, 5000, 0, 0, 37, 2].map(|len| Vec::from_iter(records.by_ref().take(len))));
        let baskets = JaggedTable::from_rows(device, &rows)?;
        let totals = gpu!(|baskets: TableRows<Order>| baskets.map(|basket| basket.iter().map(|order| order.price).sum::<u32>()));
        assert_holds(&*totals.collect()?, &Vec::from_iter(rows.iter().map(|row| row.iter().map(|order| order.price).sum())));
        let paid = gpu!(|baskets: TableRows<Order>| baskets.each_row().filter(|order| order.is_paid).by_row());
        let expected = rows.iter().map(|row| Vec::from_iter(row.iter().copied().filter(|order| order.is_paid)));
        assert_same(&paid.collect_rows()?.to_rows()?, &Vec::from_iter(expected));
    }

    fn a_bad_row_is_an_error(device) {
        let (table, indices) = (DeviceTable::from_rows(device, &orders(3))?, upload(device, &[2u8, 3]));
        let found = gpu!(|table: Table<Order>, indices: Slice<u8>| indices.try_map(move |at| table.lookup(at))).collect()?;
        assert_refused(found.to_rows(), Cause::OutOfRange, 1);
        assert!(table.get(3).is_err());
        let early = gpu!(|table: Table<Order>| constant(table.get(0).map_or(0, |order| order.price), 1)).collect();
        assert!(matches!(early, Err(Error::ReadOutsideClosure { .. })));
    }
}

#[test]
fn columns_must_be_alike() -> upthrust::Result<()> {
    let device = Device::cpu();
    let with_prices = |price: DeviceVec<u32>| {
        let others = DeviceTable::from_rows(&device, &orders(2))?.into_columns();
        DeviceTable::<Order>::new(OrderColumns { price, ..others })
    };
    assert_eq!(with_prices(upload(&device, &[7, 8]))?.get(1)?.price, 8);
    assert!(with_prices(upload(&device, &[7])).is_err_and(|error| error.bad_data().is_some()));
    assert_eq!(with_prices(upload(&Device::emulator(0), &[7, 8])).err(), Some(Error::MixedDevices));
    Ok(())
}
