//! Any stage follows any other, and the host waits only where it must size memory.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::iter;

use upthrust::{Cause, Device, DeviceVec, Error, Jagged, Number, Result};
use upthrust_tests::pipelines::chains::*;

use crate::support::*;

/// The last is long enough for the radix sort, even after a filter that keeps half.
const LENS: [usize; 4] = [0, 1, 1000, 70_001];

fn odd(numbers: &[u32]) -> Vec<u32> {
    numbers.iter().copied().filter(|number| number % 2 == 1).collect()
}

fn totals(numbers: &[u32]) -> Vec<u32> {
    running(numbers.iter().copied(), u32::wrapping_add)
}

fn sorted_by_key<T: Clone, K: Ord>(items: &[T], key: impl Fn(&T) -> K) -> Vec<T> {
    let mut items = items.to_vec();
    items.sort_by_key(key);
    items
}

fn pairs<A: upthrust::Item, B: upthrust::Item>((left, right): (DeviceVec<A>, DeviceVec<B>)) -> Result<Vec<(A, B)>> {
    Ok(iter::zip(left.to_vec()?, right.to_vec()?).collect())
}

/// The result of some work, and the launches and the waits that it took.
fn cost<T>(device: &Device, work: impl FnOnce() -> Result<T>) -> Result<(T, u64, u64)> {
    let before = device.counters();
    let result = work()?;
    Ok((result, device.counters().launches - before.launches, device.counters().waits - before.waits))
}

on_every_device! {
    fn stages_follow_a_scan(device) {
        for len in LENS {
            let host = random::<u32>(len, 1);
            let (numbers, expected) = (upload(device, &host), totals(&host));
            let (halves, launches, _) = cost(device, || halved_totals(&numbers).collect())?;
            assert_same(&pairs(halves)?, &Vec::from_iter(expected.iter().map(|&n| (n as usize / 2 % 7, u64::from(n / 2)))));
            assert_eq!(launches, 1, "a map is fused with the scan before it");
            assert_holds(&*odd_totals(&numbers).collect()?, &odd(&expected));
            assert_eq!(odd_totals(&numbers).count()?, odd(&expected).len());
            assert_eq!(greatest_total_of_odd(&numbers).get()?, totals(&odd(&host)).into_iter().max());

            let mut counts = DeviceVec::zeroed(device, 10)?;
            last_digits_of_totals(&numbers, &mut counts).run()?;
            let count = |digit| expected.iter().filter(|&total| total % 10 == digit).count() as u32;
            assert_holds(&counts, &Vec::from_iter((0..10).map(count)));
        }
    }

    fn a_stage_that_is_read_twice_runs_once(device) {
        let host = random::<u32>(5000, 2);
        let (numbers, expected) = (upload(device, &host), totals(&host));
        let (mirrored, launches, waits) = cost(device, || mirrored_totals(&numbers).collect())?;
        assert_eq!((launches, waits), (2, 0));
        assert_same(&pairs(mirrored)?, &Vec::from_iter(iter::zip(expected.clone(), expected.into_iter().rev())));
    }

    fn a_fault_in_an_earlier_stage_is_the_jobs(device) {
        let numbers = upload(device, &[5, 6, 7, 6]);
        assert_refused(refused_totals(&numbers, 6).collect().and_then(|totals| totals.to_vec()), Cause::Invalid, 1);
        assert_refused(refused_totals(&numbers, 7).count(), Cause::Invalid, 2);
        assert_holds(&*refused_totals(&numbers, 8).collect()?, &[24, 18, 11, 5]);
    }

    fn only_a_last_stage_that_runs_in_pieces_is_paged(device) {
        let host = random::<u32>(3000, 3);
        let numbers = upload(device, &host);
        let pages = odd_totals(&numbers).pages(100).map(|page| Ok(page?.to_vec())).collect::<Result<Vec<_>>>()?;
        assert_same(&pages.concat(), &odd(&totals(&host)));
        assert!(matches!(halved_totals(&numbers).pages(100).next(), Some(Err(Error::NotShardable { .. }))));
    }

    fn positions_after_a_filter_are_ranks(device) {
        for len in LENS {
            let host = random::<u32>(len, 4);
            let (numbers, kept) = (upload(device, &host), odd(&host));
            assert_same(&pairs(ranked_odd(&numbers).collect()?)?, &Vec::from_iter(kept.iter().copied().enumerate()));
            let reversed = upload(device, &Vec::from_iter(host.iter().copied().rev()));
            let expected = Vec::from_iter(iter::zip(kept.clone(), kept.into_iter().rev()));
            assert_same(&pairs(odd_beside_odd(&numbers, &reversed).collect()?)?, &expected);
        }
        let numbers = upload(device, &[1, 2, 3, 5]);
        assert_same(&pairs(pairs_of_odd(&numbers).collect()?)?, &[(1, 3), (1, 5), (3, 5)]);
        assert_refused(odd_beside_odd(&numbers, &upload(device, &[1, 2, 4, 7])).collect(), Cause::UnequalLengths, 2);
    }

    fn lengths_stay_on_the_device(device) {
        for len in LENS {
            let host = random::<u32>(len, 5);
            let (numbers, expected) = (upload(device, &host), sorted_by_key(&odd(&host), |&number| Reverse(number as u16)));
            for room in [expected.len(), len + 3] {
                let (count, _, waits) = assert_writes(device, (1, room), &expected, |output| {
                    cost(device, || store_sorted_odd(&numbers, output).run())
                });
                assert_eq!((count.get()?, waits), (expected.len(), 0));
            }
        }
        let (left, right) = (upload(device, &[1, 2, 3, 5]), upload(device, &[7, 9, 4, 11, 6]));
        let (mut first, mut second) = (DeviceVec::zeroed(device, 4)?, DeviceVec::zeroed(device, 4)?);
        let (count, _, waits) = cost(device, || odd_beside_odd(&left, &right).write_to((&mut first, &mut second)))?;
        assert_eq!((count.get()?, waits), (3, 0));
        assert_holds(&second, &[7, 9, 11, 0]);
        let unequal = odd_beside_odd(&left, &right.slice(1..)?).write_to((&mut first, &mut second));
        assert_refused(unequal.and_then(|count| count.get()), Cause::UnequalLengths, 2);
        let too_many = store_sorted_odd(&left, &mut DeviceVec::zeroed(device, 2)?).run();
        assert_refused(too_many.and_then(|count| count.get()), Cause::OutputTooSmall, 2);
    }

    fn stages_follow_a_sort_and_totals(device) {
        for len in [0, 1, 20_001] {
            let host = random_below(5000, len, 6);
            let mut counts = BTreeMap::<u32, usize>::new();
            host.iter().for_each(|&number| *counts.entry(number).or_default() += 1);
            assert_same(&pairs(counts_of_values(&upload(device, &host)).collect()?)?, &Vec::from_iter(counts.clone()));

            let keys = upload(device, &sorted_by_key(&host, |&number| number));
            let long = Vec::from_iter(counts.into_iter().filter(|run| run.1 > 1).map(|(key, len)| key as usize + len));
            let count = assert_writes(device, (0, len), &long, |output| store_long_runs(&keys, output).run());
            assert_eq!(count.get()?, long.len());
        }
        let rows = rows_of::<u32>(&random_below(9, 3000, 7), 8);
        let sums = Vec::from_iter(rows.iter().map(|row| row.iter().copied().fold(0, u32::wrapping_add)));
        let sorted = sorted_row_totals(&Jagged::from_rows(device, &rows)?).collect()?;
        assert_holds(&sorted, &sorted_by_key(&sums, |&sum| Reverse(sum)));
    }

    fn stages_follow_merges_and_set_operations(device) {
        let multiples = |step: u32, len: u32| Vec::from_iter((0..len).map(|n| n * step));
        for (a, b) in [(vec![], vec![]), (multiples(3, 9000), multiples(5, 7000))] {
            let (left, right) = (upload(device, &a), upload(device, &b));
            let merged = sorted_by_key(&[a.clone(), odd(&b)].concat(), |&number| number);
            assert_holds(&*totals_of_merge(&left, &right).collect()?, &totals(&merged));

            let mut union = sorted_by_key(&[a.clone(), b.clone()].concat(), |&number| number);
            union.dedup();
            assert_same(&pairs(ranked_union(&left, &right).collect()?)?, &Vec::from_iter(union.iter().copied().enumerate()));
            let shard = |index| odd_of_union(&left, &right).shard(index, 3).collect()?.to_vec();
            assert_same(&[shard(0)?, shard(1)?, shard(2)?].concat(), &Vec::from_iter(odd(&union).into_iter().map(u64::from)));
            assert_eq!(odd_of_union(&left, &right).positions()?, 0..a.len() + b.len());
        }
    }

    fn a_join_follows_filters_and_a_sort(device) {
        let (a, b) = (random_below(600, 300, 9), random_below(600, 400, 10));
        let partners = |number: u32| odd(&b).into_iter().filter(move |other| other / 4 == number / 4).map(move |other| (number, other));
        let matches = odd_matches(&upload(device, &a), &upload(device, &b)).collect()?;
        assert_same(&pairs(matches)?, &Vec::from_iter(odd(&a).into_iter().flat_map(partners)));
    }

    fn work_within_rows_follows_a_filter(device) {
        for lengths in [vec![], vec![0, 0], random_below(9, 3000, 11), random_below(5000, 7, 12)] {
            let host = rows_of::<u32>(&lengths, 13);
            let (rows, kept) = (Jagged::from_rows(device, &host)?, Vec::from_iter(host.iter().map(|row| odd(row))));
            let sorted = Vec::from_iter(kept.iter().map(|row| sorted_by_key(row, |number| number % 16)));
            assert_same(&sorted_odd_in_rows(&rows).collect_rows()?.to_rows()?, &sorted);
            let scanned = Vec::from_iter(host.iter().map(|row| odd(&totals(row))));
            assert_same(&odd_totals_in_rows(&rows).collect_rows()?.to_rows()?, &scanned);

            let rare_pairs = |row: &Vec<u32>| {
                let rare = Vec::from_iter(row.iter().copied().filter(|number| number % 64 == 1));
                Vec::from_iter((0..rare.len()).flat_map(|i| (i + 1..rare.len()).map(move |j| [i, j])).map(|at| at.map(|at| rare[at])))
            };
            assert_same(&rare_pairs_in_rows(&rows).collect_rows()?.to_rows()?, &Vec::from_iter(host.iter().map(rare_pairs)));

            let len = host.concat().len();
            let (mut of_row, mut ranks) = (DeviceVec::zeroed(device, len)?, DeviceVec::zeroed(device, len)?);
            let mut numbers = DeviceVec::zeroed(device, len)?;
            let job = ranked_odd_in_rows(&rows);
            let (count, _, waits) = cost(device, || job.write_to((&mut of_row, &mut ranks, &mut numbers)))?;
            assert_eq!((count.get()?, waits), (kept.concat().len(), 0));
            let places = kept.iter().enumerate().flat_map(|(row, items)| (0..items.len()).map(move |rank| (row, rank)));
            assert_same(&pairs((of_row, ranks))?[..count.get()?], &Vec::from_iter(places));
            assert_same(&numbers.to_vec()?[..count.get()?], &kept.concat());
        }
    }

    fn keys_of_every_kind_sort_stably(device) {
        for len in [0, 1000, 40_001] {
            let teams = Vec::from_iter(random_below(300, len, 14).into_iter().map(|team| team as u16));
            let special = [0.0, -0.0, f32::NAN, f32::NEG_INFINITY, 1.5, -2.5];
            let scores = Vec::from_iter(random_below(6, len, 15).into_iter().map(|roll| special[roll as usize]));
            let mut expected = Vec::from_iter(iter::zip(teams.clone(), scores.clone()));
            expected.sort_by(|a, b| (a.0 % 3 == 0, a.0).cmp(&(b.0 % 3 == 0, b.0)).then(b.1.sort_cmp(&a.1)));
            let sorted = pairs(by_team_and_score(&upload(device, &teams), &upload(device, &scores)).collect()?)?;
            let bits = |items: Vec<(u16, f32)>| Vec::from_iter(items.into_iter().map(|(team, score)| (team, score.to_bits())));
            assert_same(&bits(sorted), &bits(expected));

            let host = random::<[i32; 5]>(len, 16);
            let records = upload(device, &host);
            assert_holds(&*by_last_word(&records).collect()?, &sorted_by_key(&host, |record| record[4] >> 12));
            assert_holds(&*by_wide_key(&records).collect()?, &sorted_by_key(&host, |record| (record[0] % 3, record[1] % 5)));
        }
    }

    fn a_key_of_numbers_takes_the_radix_sort_within_a_range_and_a_limit(device) {
        let host = random::<[i32; 5]>(41_000, 17);
        let (records, mask) = (upload(device, &host), upload(device, &random_mask(41_000, 30)));
        let (sorted, launches, _) = cost(device, || by_last_word(&records).range(900..).collect())?;
        assert_eq!(launches, 7, "one for the keys, one to count, one for each of four bytes, and one to fetch");
        assert_holds(&sorted, &sorted_by_key(&host[900..], |record| record[4] >> 12));
        let count = mask.compact_into(&mask, &mut *DeviceVec::zeroed(device, 41_000)?)?;
        let sorted = by_last_word(&records).take(&count).collect()?;
        assert_holds(&sorted, &sorted_by_key(&host[..count.get()?], |record| record[4] >> 12));
    }

    fn a_product_far_larger_than_memory_is_filtered(device) {
        // Its 10^15 rows would take petabytes. Row `n` of a factor has the digits of `n`, with no leading zeros.
        let digits = |n: u32| Vec::from_iter(iter::successors(Some(n), |n| Some(n / 10)).take_while(|&n| n > 0).map(|n| n % 10));
        let rows = Jagged::from_rows(device, (0..100_000).map(digits))?;
        let sum_of = |number: usize| [1, 100_000, 10_000_000_000].map(|unit| digits((number / unit % 100_000) as u32)).concat().iter().sum::<u32>();
        let job = || product_rows_of_sum(&rows, &rows, &rows, 60);
        assert_eq!(job().positions()?, 0..10usize.pow(15));

        let range = 123_456_789_099_000..123_456_789_099_000 + if is_slow(device) { 30_000 } else { 300_000 };
        let expected = Vec::from_iter(range.clone().filter(|&number| sum_of(number) == 60));
        assert!(expected.len() > 100);
        assert_holds(&*job().range(range.clone()).collect()?, &expected);
        assert_eq!(job().range(range.clone()).count()?, expected.len());
        let first_page = job().range(range.start..).pages(50).next().expect("there are rows of that sum")?;
        assert_same(&first_page, &expected[..50]);
    }

    fn the_rows_of_a_product_are_those_that_are_stored(device) {
        let (a, b) = (rows_of::<u32>(&random_below(3, 40, 18), 19), rows_of::<u32>(&random_below(4, 30, 20), 21));
        let (left, right) = (Jagged::from_rows(device, &a)?, Jagged::from_rows(device, &b)?);
        let joined = a.iter().flat_map(|front| b.iter().map(move |back| [&front[..], back].concat()));
        let expected = Vec::from_iter(joined.filter(|row| !row.is_empty()));
        assert_same(&product_items(&left, &right).collect_rows()?.to_rows()?, &expected);
    }
}
