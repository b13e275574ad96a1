//! The cartesian product of jagged arrays.

use proptest::prelude::*;
use upthrust::{Cause, Device, Error, Jagged, Product, Result};

use crate::support::*;

fn oracle<T: Clone>(a: &[Vec<T>], b: &[Vec<T>]) -> Vec<Vec<T>> {
    a.iter().flat_map(|left| b.iter().map(move |right| [&left[..], right].concat())).collect()
}

fn check<T: Plain>(device: &Device, a: &[u32], b: &[u32]) -> Result<()> {
    let (a, b) = (rows_of::<T>(a, 1), rows_of::<T>(b, 2));
    let product = Jagged::from_rows(device, &a)?.cartesian_concat(&Jagged::from_rows(device, &b)?)?;
    assert_same(&product.to_rows()?, &oracle(&a, &b));
    Ok(())
}

fn check_streamed<T: Plain>(device: &Device) -> Result<()> {
    let (a, b) = (rows_of::<T>(&random_below(5, 9, 1), 1), rows_of::<T>(&random_below(5, 7, 2), 2));
    let (left, right) = (Jagged::from_rows(device, &a)?, Jagged::from_rows(device, &b)?);
    let batches: Result<Vec<_>> = Product::of(&left).and(&right)?.batches(150).map(|batch| batch?.to_rows()).collect();
    assert_same(&batches?.concat(), &oracle(&a, &b));
    Ok(())
}

on_every_device! {
    fn the_left_rows_vary_slowest(device) {
        let a = Jagged::from_rows(device, [vec![1, 2, 3], vec![4]])?;
        let b = Jagged::from_rows(device, [vec![5], vec![6, 7]])?;
        assert_eq!(a.cartesian_concat(&b)?.to_rows()?, [vec![1, 2, 3, 5], vec![1, 2, 3, 6, 7], vec![4, 5], vec![4, 6, 7]]);
    }

    fn factors_of_every_shape(device) {
        for shape in row_shapes() {
            for other in [&[][..], &[0], &[0, 2]] {
                check::<u32>(device, &shape, other)?;
                check::<u32>(device, other, &shape)?;
            }
        }
        check::<u32>(device, &random_below(5, 100, 1), &random_below(5, 100, 2))?;
        check::<u8>(device, &random_below(49, 40, 1), &random_below(49, 33, 2))?;
    }

    fn items_of_any_size(device) {
        for_each_item_size!(check_streamed(device));
    }

    fn any_range_of_any_number_of_sliced_factors(device) {
        let factors = prop::collection::vec(prop::collection::vec(0..4u32, 1..7), 1..5);
        for_all((factors, 0..200usize, 0..200usize, 0..150usize), |(factors, start, len, limit)| {
            let hosts: Vec<_> = factors.iter().zip(0..).map(|(lengths, seed)| rows_of::<u16>(lengths, seed)).collect();
            let expected = hosts.iter().fold(vec![vec![]], |product, factor| oracle(&product, &factor[1..]));
            let arrays = hosts.iter().map(|rows| Jagged::from_rows(device, rows)).collect::<Result<Vec<_>>>()?;
            let slices = arrays.iter().map(|array| array.slice(1..)).collect::<Result<Vec<_>>>()?;
            let product = slices[1..].iter().try_fold(Product::of(&slices[0]), Product::and)?;
            assert_eq!((product.len(), product.total()), (expected.len(), expected.concat().len()));

            let start = start % (expected.len() + 1);
            let range = start..(start + len).min(expected.len());
            assert_eq!(product.rows(range.clone())?.to_rows()?, expected[range]);
            let mut streamed = Vec::new();
            for batch in product.batches(limit) {
                let batch = batch?;
                assert!(batch.len() == 1 || batch.len() + batch.values().len() <= limit);
                streamed.extend(batch.to_rows()?);
            }
            assert_eq!(streamed, expected);
            Ok(())
        });
    }

    fn a_product_larger_than_memory_is_streamed(device) {
        let rows = rows_of::<u32>(&random_below(4, 30_000, 1), 2);
        let array = Jagged::from_rows(device, &rows)?;
        device.set_memory_cap(Some(4 << 20));
        let product = Product::of(&array).and(&array)?.and(&array)?;
        assert_eq!(product.len(), 27_000_000_000_000);
        let first = product.len() - 900_000_100;
        let expected = (first..first + 200).map(|row| [row / 900_000_000, row / 30_000 % 30_000, row % 30_000].map(|at| &rows[at][..]).concat());
        assert_same(&product.rows(first..first + 200)?.to_rows()?, &expected.collect::<Vec<_>>());
        assert_eq!(product.batches(20_000).take(5).filter(Result::is_ok).count(), 5);

        assert!(matches!(product.rows(..), Err(Error::MemoryCap { .. })));
        assert_refused(product.rows(..=product.len()), Cause::OutOfRange, product.len());
        assert_refused(product.and(&array)?.and(&array), Cause::Overflow, 4);
    }
}
