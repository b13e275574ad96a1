//! Arrow's list arrays, against the rows that they were built from.

use std::sync::Arc;

use arrow_array::types::{Date32Type, Decimal128Type, Float64Type, Int32Type, TimestampSecondType, UInt32Type};
use arrow_array::{
    Array, ArrayRef, Decimal128Array, FixedSizeListArray, Int32Array, LargeListArray, ListArray, TimestampSecondArray,
};
use upthrust::{Cause, Error, Jagged};

use crate::support::*;

type NullableRow = Option<Vec<Option<i32>>>;

fn nullable(rows: &[Vec<i32>]) -> Vec<NullableRow> {
    rows.iter().map(|row| Some(row.iter().copied().map(Some).collect())).collect()
}

fn list(rows: &[NullableRow]) -> ListArray {
    ListArray::from_iter_primitive::<Int32Type, _, _>(rows.to_vec())
}

fn large_list(rows: &[NullableRow]) -> LargeListArray {
    LargeListArray::from_iter_primitive::<Int32Type, _, _>(rows.to_vec())
}

fn fixed_list(rows: &[NullableRow], len: i32) -> FixedSizeListArray {
    let (field, _, items, nulls) =
        FixedSizeListArray::from_iter_primitive::<Int32Type, _, _>(rows.to_vec(), len).into_parts();
    // The builder cannot count rows that have no items.
    FixedSizeListArray::try_new_with_length(field, len, items, nulls, rows.len()).unwrap()
}

on_every_device! {
    fn every_slice_of_a_list_array_goes_up_and_down(device) {
        let rows = rows_of::<i32>(&[0, 2, 0, 0, 9, 1, 0], 1);
        let lists: [&dyn Array; 2] = [&list(&nullable(&rows)), &large_list(&nullable(&rows))];
        let whole = Jagged::from_rows(device, &rows)?;
        for range in (0..=rows.len()).flat_map(|end| (0..=end).map(move |start| start..end)) {
            let expected = &rows[range.clone()];
            for lists in lists {
                let jagged = Jagged::from_arrow::<Int32Type>(device, &lists.slice(range.start, range.len()))?;
                assert_eq!(jagged.to_rows()?, expected);
                assert_eq!(jagged.to_arrow::<Int32Type, i32>()?, list(&nullable(expected)));
            }
            assert_eq!(whole.slice(range)?.to_arrow::<Int32Type, i64>()?, large_list(&nullable(expected)));
        }
    }

    fn lists_of_a_fixed_size_go_up(device) {
        for len in [0, 3] {
            let rows = rows_of::<i32>(&[len; 5], 2);
            let lists = fixed_list(&nullable(&rows), len as i32);
            assert_eq!(Jagged::from_arrow::<Int32Type>(device, &lists)?.to_rows()?, rows);
            assert_eq!(Jagged::from_arrow::<Int32Type>(device, &lists.slice(2, 2))?.to_rows()?, rows[2..4]);
        }
    }

    fn the_first_null_of_the_slice_is_refused(device) {
        let clean = rows_of::<i32>(&[2; 100], 3);
        let mut rows = nullable(&clean);
        [5, 40, 41, 90].into_iter().for_each(|row| rows[row].as_mut().unwrap()[1] = None);
        [70, 75].into_iter().for_each(|row| rows[row] = None);
        for lists in [&list(&rows) as &dyn Array, &large_list(&rows), &fixed_list(&rows, 2)] {
            let upload = |start, end| Jagged::from_arrow::<Int32Type>(device, &lists.slice(start, end - start));
            assert_refused(upload(0, 100), Cause::NullRow, 70);
            assert_refused(upload(71, 100), Cause::NullRow, 4);
            assert_refused(upload(0, 70), Cause::NullItem, 11);
            assert_refused(upload(7, 70), Cause::NullItem, 67);
            assert_eq!(upload(6, 40)?.to_rows()?, clean[6..40]);
            assert_eq!(upload(76, 90)?.to_rows()?, clean[76..90]);
        }
    }

    fn items_that_are_themselves_a_slice_are_read_from_their_start(device) {
        let (field, offsets, ..) = list(&nullable(&[vec![0], vec![0, 0]])).into_parts();
        let items = Int32Array::from(vec![None, Some(1), Some(2), Some(3), None]);
        let with_items = |start| ListArray::new(field.clone(), offsets.clone(), Arc::new(items.slice(start, 3)), None);
        assert_eq!(Jagged::from_arrow::<Int32Type>(device, &with_items(1))?.to_rows()?, [vec![1], vec![2, 3]]);
        assert_refused(Jagged::from_arrow::<Int32Type>(device, &with_items(2)), Cause::NullItem, 2);
    }

    fn a_scale_or_a_time_zone_is_kept_or_asked_for(device) {
        let one_row = |items: ArrayRef| {
            let (field, offsets, ..) = list(&nullable(&[vec![0, 0]])).into_parts();
            ListArray::new(Arc::new((*field).clone().with_data_type(items.data_type().clone())), offsets, items, None)
        };
        let prices = one_row(Arc::new(Decimal128Array::from(vec![1999, 250]).with_precision_and_scale(10, 2).unwrap()));
        let jagged = Jagged::from_arrow::<Decimal128Type>(device, &prices)?;
        assert_eq!(jagged.to_arrow::<Decimal128Type, i32>()?, prices);
        assert_eq!(jagged.clone().slice(..1)?.to_jagged()?.to_arrow::<Decimal128Type, i32>()?, prices);

        let times = one_row(Arc::new(TimestampSecondArray::from(vec![1, 2]).with_timezone("+05:30")));
        let jagged = Jagged::from_arrow::<TimestampSecondType>(device, &times)?;
        assert_eq!(jagged.to_arrow::<TimestampSecondType, i32>()?, times);
        let derived = jagged.gather_rows(&upload(device, &[0]))?;
        assert!(matches!(derived.to_arrow::<TimestampSecondType, i32>(), Err(Error::ArrowItemType { .. })));
        assert_eq!(derived.to_arrow_as::<TimestampSecondType, i32>(times.value_type())?, times);
        assert!(matches!(derived.to_arrow_as::<TimestampSecondType, i32>(prices.value_type()), Err(Error::ArrowItemType { .. })));
    }

    fn the_type_of_the_items_is_kept_and_checked(device) {
        let floats = Jagged::from_rows(device, [vec![-0.0, f64::NAN]])?.to_arrow::<Float64Type, i32>()?;
        let back = Jagged::from_arrow::<Float64Type>(device, &floats)?.values().to_vec()?;
        assert_eq!(bytemuck::cast_slice::<f64, u64>(&back), [(-0.0f64).to_bits(), f64::NAN.to_bits()]);

        let dates = Jagged::from_rows(device, [[1]])?.to_arrow::<Date32Type, i64>()?;
        let message = Jagged::from_arrow::<Int32Type>(device, &dates).unwrap_err().to_string();
        assert_eq!(message, "expected an Arrow list of Int32, but found LargeList(Date32)");
        let message = Jagged::from_arrow::<UInt32Type>(device, &Int32Array::from(vec![1])).unwrap_err().to_string();
        assert_eq!(message, "expected an Arrow list of UInt32, but found Int32");
    }
}
