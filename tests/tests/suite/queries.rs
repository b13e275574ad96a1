//! Named reductions, and histograms.

use std::fmt::Debug;
use std::iter;
use std::ops::Bound::{Excluded, Included, Unbounded};
use std::ops::RangeBounds;

use upthrust::prelude::*;
use upthrust::{Cause, Device, DeviceVec, Number, Result, WrappingSum};
use upthrust_tests::pipelines::*;

use crate::support::*;

fn check_questions<T: Number + Debug>(device: &Device) -> Result<()> {
    for len in [0, 1, 9001] {
        let (items, five) = (small_numbers::<T>(len, 1), T::from(5).unwrap());
        let whole = skewed(device, &items, 1);
        let numbers = whole.slice(1..)?;
        let least = items.iter().copied().reduce(|a, b| if b < a { b } else { a });
        let greatest = items.iter().copied().reduce(|a, b| if b > a { b } else { a });
        let place = |wanted: Option<T>| items.iter().position(|&item| Some(item) == wanted);
        assert_eq!(numbers.min_max()?, least.zip(greatest));
        assert_eq!(numbers.positions_of_min_max()?, place(least).zip(place(greatest)));
        assert_eq!(numbers.sum().ok(), T::from(items.iter().map(|item| item.to_i64().unwrap()).sum::<i64>()));
        assert_eq!(numbers.count(five)?, items.iter().filter(|&&item| item == five).count());
        assert_eq!((numbers.position(five)?, numbers.contains(five)?), (place(Some(five)), items.contains(&five)));
        for range in [(Included(T::zeroed()), Excluded(five)), (Excluded(five), Unbounded), (Unbounded, Included(five))]
        {
            assert_holds(&*numbers.flags_in(range)?, &Vec::from_iter(items.iter().map(|item| range.contains(item))));
        }
        let differences = numbers.wrapping_adjacent_difference()?;
        assert_holds(&*differences.inclusive_scan(WrappingSum)?, &items);

        let mut sorted = items.clone();
        sorted.sort_by(|a, b| a.partial_cmp(b).unwrap());
        assert!(upload(device, &sorted).is_sorted()? && numbers.equals(&upload(device, &items))?);
        assert_eq!(numbers.mismatch(&upload(device, &sorted))?, iter::zip(&items, &sorted).position(|(a, b)| a != b));
        assert_eq!(numbers.mismatch(&whole.slice(1..len.max(1))?)?, len.checked_sub(1));
        sorted.extend(least.filter(|_| len > 1));
        assert_eq!(upload(device, &sorted).sorted_prefix_len()?, len);
    }
    Ok(())
}

fn check_dot<T: Number + Debug>(device: &Device) -> Result<()> {
    let (left, right) = (small_numbers::<T>(9001, 1), small_numbers::<T>(9001, 2));
    let exact: i64 = iter::zip(&left, &right).map(|(a, b)| a.to_i64().unwrap() * b.to_i64().unwrap()).sum();
    assert_eq!(upload(device, &left).dot(&upload(device, &right)).ok(), T::from(exact));
    Ok(())
}

/// The histogram of integers from `low` up to `high`, in exact arithmetic.
fn exact_counts<T: Into<i128> + Copy>(items: &[T], low: i128, high: i128, bins: usize) -> Vec<usize> {
    let mut counts = vec![0; bins];
    for item in items.iter().map(|&item| item.into()).filter(|item| (low..high).contains(item)) {
        counts[((item - low) * bins as i128 / (high - low)) as usize] += 1;
    }
    counts
}

on_every_device! {
    fn numbers_of_every_type_answer_questions(device) {
        for_each_type!(check_questions(device): u8, i8, i16, u32, i32, i64, usize, f32, f64);
        for_each_type!(check_dot(device): i8, u16, i32, u64, f32, f64);
        assert_refused(upload(device, &[1, 2]).dot(&upload(device, &[1])), Cause::UnequalLengths, 1);
    }

    fn floats_are_equal_by_value(device) {
        let floats = upload(device, &[0.0, f32::NAN, -0.0, f32::NEG_INFINITY, 1.0]);
        assert_eq!((floats.count(0.0)?, floats.count(-0.0)?, floats.count(f32::NAN)?), (2, 2, 0));
        assert_eq!((floats.mismatch(&floats)?, floats.position_of_max()?), (Some(1), Some(1)));
        assert_holds(&*floats.flags_in(..)?, &[true, false, true, true, true]);
        assert_holds(&*floats.flags_in(..0.0)?, &[false, false, false, true, false]);
        assert_holds(&*floats.flags_in((Excluded(-0.0), Unbounded))?, &[false, false, false, false, true]);
        assert!(upload(device, &[-0.0, 0.0]).equals(&upload(device, &[0.0, -0.0]))?);
        assert!(upload(device, &[-0.0, 0.0]).is_sorted()? && upload(device, &[0.0, -0.0]).is_sorted()?);
    }

    fn masks_answer_questions(device) {
        for mask in [vec![], vec![true; 9000], vec![false; 9000], random_mask(9000, 99), random_mask(9000, 1)] {
            let flags = upload(device, &mask);
            assert_eq!((flags.all()?, flags.any()?), (!mask.contains(&false), mask.contains(&true)));
            assert_eq!(flags.count_true()?, mask.iter().filter(|&&flag| flag).count());
            assert_eq!(flags.first_true()?, mask.iter().position(|&flag| flag));
            assert_eq!(flags.partition_point()?, mask.iter().take_while(|&&flag| flag).count());
        }
    }

    // Shorter inputs with a closure go an item to a thread. Among these, each lane meets the extremes several times.
    fn the_first_of_equal_extremes_is_chosen(device) {
        let items = random_below(300, (1 << 19) + 777, 1);
        let numbers = skewed(device, &items, 1);
        let numbers = numbers.slice(1..)?;
        let first = |wanted| items.iter().position(|&item| item == wanted);
        assert_eq!((numbers.position_of_min()?, numbers.position_of_max()?), (first(0), first(299)));

        // Only the last, partial span has what the second of these keeps.
        for from in [5000, items.len() - 200] {
            let kept = items.iter().copied().enumerate().filter(|&(position, item)| position >= from && item % 2 == 1);
            let least = gpu!(|numbers: Slice<u32>, from: usize| {
                let kept = numbers.enumerate().filter(move |&(position, item)| position >= from && item % 2 == 1);
                kept.min_by(|a, b| (a.1 / 100).cmp(&(b.1 / 100)))
            });
            assert_eq!(least.get()?, kept.min_by_key(|(_, item)| item / 100));
        }

        let few = numbers.slice(..150)?;
        let pairs = (0..150).flat_map(|one| (one + 1..150).map(move |other| (one, other)));
        let furthest = pairs.map(|(one, other)| (items[one], items[other])).rev().max_by_key(|(a, b)| a.abs_diff(*b) / 20);
        let job = gpu!(|few: Slice<u32>| few.pairs().max_by(|p, q| (p.0.abs_diff(p.1) / 20).cmp(&(q.0.abs_diff(q.1) / 20))));
        assert_eq!(job.get()?, furthest);
    }

    fn pipelines_have_named_reductions(device) {
        for len in [0, 1, 30_000] {
            let items = random::<u32>(len, 1);
            let (numbers, least) = (upload(device, &items), items.iter().copied().min_by_key(|item| item % 50));
            let greatest = items.iter().copied().rev().max_by_key(|item| item % 50);
            assert_eq!((least_remainder(&numbers).get()?, greatest_remainder(&numbers).get()?), (least, greatest));
            assert_eq!(extreme_remainders(&numbers).get()?, least.zip(greatest));
            for limit in [0, 1 << 20, u32::MAX] {
                assert_eq!(all_below(&numbers, limit).get()?, Some(items.iter().all(|&item| item < limit)));
                assert_eq!(any_below(&numbers, limit).get()?, Some(items.iter().any(|&item| item < limit)));
                assert_eq!(first_below(&numbers, limit).get()?, items.iter().copied().find(|&item| item < limit));
                assert_eq!(place_of_first_odd_below(&numbers, limit).get()?, items.iter().position(|&item| item % 2 == 1 && item < limit));
            }
        }
    }

    fn a_pipeline_counts_into_few_or_many_bins(device) {
        for bins in [1, 300, 8192, 8193] {
            let (items, mut counts) = (random_below(bins, 20_001, 1), DeviceVec::filled(device, 2, bins as usize)?);
            tally(&upload(device, &items), &mut counts).run()?;
            assert_holds(&counts, &Vec::from_iter(exact_counts(&items, 0, bins.into(), bins as usize).iter().map(|&count| count as u32 + 2)));
        }
        assert_refused(tally(&upload(device, &[0, 2, 9]), &mut upload(device, &[0; 2])).run()?.get(), Cause::OutOfRange, 1);
    }

    fn integers_fall_into_their_bins_exactly(device) {
        let (bytes, words, longs) = (random::<i8>(5000, 1), random::<u32>(5000, 2), random::<i64>(5000, 3));
        assert_holds(&*upload(device, &bytes).histogram(.., 256)?, &exact_counts(&bytes, -128, 128, 256));
        assert_holds(&*upload(device, &bytes).histogram(-9..=30, 7)?, &exact_counts(&bytes, -9, 31, 7));
        assert_holds(&*upload(device, &bytes).histogram(0..3, 10)?, &exact_counts(&bytes, 0, 3, 10));
        assert_holds(&*upload(device, &words).histogram(77.., 10_000)?, &exact_counts(&words, 77, 1 << 32, 10_000));
        assert_holds(&*upload(device, &longs).histogram(.., 11)?, &exact_counts(&longs, -(1 << 63), 1 << 63, 11));
        assert_holds(&*upload(device, &bytes).histogram(5..5, 2)?, &[0, 0]);
        assert_holds(&*upload(device, &bytes).histogram(.., 0)?, &[]);
    }

    fn floats_fall_into_bins_and_between_edges(device) {
        let floats = upload(device, &[-0.0, 0.0, 0.24, 0.25, 0.99, 1.0, f32::NAN, -1.0, f32::INFINITY]);
        assert_holds(&*floats.histogram(0.0..1.0, 4)?, &[3, 1, 0, 1]);
        assert_holds(&*floats.histogram(0.0..=1.0, 4)?, &[3, 1, 0, 2]);
        assert_holds(&*upload(device, &[-1.5f64, 0.5, 2.0]).histogram(-2.0..2.0, 2)?, &[1, 1]);
        assert_holds(&*floats.histogram_by_edges(&[f32::NEG_INFINITY, 0.0, 0.25, 0.25, 1.0])?, &[1, 3, 0, 2]);
        assert_holds(&*floats.histogram_by_edges(&[])?, &[]);
        assert_refused(floats.histogram(0.0.., 4), Cause::Overflow, 0);
        assert_refused(floats.histogram_by_edges(&[0.0, 2.0, 1.0]), Cause::DecreasingOffset, 2);
        assert_refused(floats.histogram_by_edges(&[f32::NAN, 2.0]), Cause::DecreasingOffset, 0);
    }
}
