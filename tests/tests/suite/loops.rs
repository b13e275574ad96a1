//! Pairs, combinations and cartesian products, of whole views and within rows.

use std::iter;

use upthrust::internal::BuiltFor;
use upthrust::prelude::*;
use upthrust::{Device, Jagged, Offsets, Result};
use upthrust_tests::pipelines::*;

use crate::support::*;

/// The rising choices from a range, by recursion.
fn choices<const K: usize>(from: std::ops::Range<usize>) -> Vec<[usize; K]> {
    fn extend<const K: usize>(chosen: &mut Vec<usize>, from: std::ops::Range<usize>, all: &mut Vec<[usize; K]>) {
        if let Ok(whole) = chosen[..].try_into() {
            return all.push(whole);
        }
        for index in from.clone() {
            chosen.push(index);
            extend(chosen, index + 1..from.end, all);
            chosen.pop();
        }
    }
    let mut all = Vec::new();
    extend(&mut Vec::new(), from, &mut all);
    all
}

fn check_combinations<const K: usize>(device: &Device, lens: &[usize]) -> Result<()>
where
    index_combinations: BuiltFor<([usize; K],)>,
{
    for &len in lens {
        let (job, all) = (|| index_combinations::<[usize; K]>(device, len), choices::<K>(0..len));
        assert_holds(&*job().collect()?, &all);
        let third = all.len() / 3;
        assert_holds(&*job().range(third..2 * third).collect()?, &all[third..2 * third]);
    }
    Ok(())
}

/// Checks the combinations around each place where the first index steps, against the count of those before it.
fn check_far_positions<const K: usize>(device: &Device, len: usize) -> Result<()>
where
    index_combinations: BuiltFor<([usize; K],)>,
{
    let choose = |n: usize| (0..K as u128).fold(1, |ways, k| ways * (n as u128 - k) / (k + 1)) as usize;
    assert_eq!(index_combinations::<[usize; K]>(device, len).count()?, choose(len));
    for first in [1, 2, 1000, len / 3, len / 2 + 1, len - 70, len - K] {
        let start = choose(len) - choose(len - first);
        let mut last_before: [usize; K] = std::array::from_fn(|level| len - K + level);
        last_before[0] = first - 1;
        let around = index_combinations(device, len).range(start - 1..=start).collect()?;
        assert_holds(&around, &[last_before, std::array::from_fn(|level| first + level)]);
    }
    Ok(())
}

fn check_within_rows<const K: usize>(device: &Device, lengths: &[u32]) -> Result<()>
where
    combinations_in_rows: BuiltFor<([usize; K],)>,
{
    let offsets = Offsets::from_lengths(&upload(device, lengths))?;
    let expected: Vec<_> = offsets.to_vec()?.windows(2).map(|row| choices::<K>(row[0]..row[1])).collect();
    assert_same(&combinations_in_rows::<[usize; K]>(&offsets).collect_rows()?.to_rows()?, &expected);
    Ok(())
}

on_every_device! {
    fn combinations_come_in_the_order_of_nested_loops(device) {
        check_combinations::<1>(device, &[0, 1, 2000])?;
        check_combinations::<2>(device, &[0, 1, 2, 3, 33, 64, 600])?;
        check_combinations::<3>(device, &[0, 2, 3, 4, 17, 70])?;
        check_combinations::<4>(device, &[3, 4, 5, 9, 35])?;
        check_combinations::<8>(device, &[7, 8, 9, 16])?;
    }

    fn positions_are_exact_up_to_the_longest_sequence(device) {
        for len in [100_000, 379_625_062] {
            check_far_positions::<2>(device, len)?;
        }
        check_far_positions::<3>(device, 756_000)?;
        check_far_positions::<4>(device, 36_000)?;
        let (side, start) = (5 << 32, (35 << 32) - 1500);
        let expected: Vec<_> = (start..start + 3000).map(|position| [position / side, position % side]).collect();
        assert_holds(&*index_product_items(device, 1000, side).range(start..start + 3000).collect()?, &expected);
    }

    fn the_loops_of_each_row_are_totalled_in_order(device) {
        // One thread takes each row, unless some row is long.
        for longest in [11, 40] {
            let mut lengths = random_below(7, 1100, 1);
            lengths[1030] = longest;
            let mut items = random::<u32>(8000, 2).into_iter();
            let host = Vec::from_iter(lengths.iter().map(|&len| Vec::from_iter(items.by_ref().take(len as usize))));
            let rows = Jagged::from_rows(device, &host)?;
            let last_kept = gpu!(|rows: Rows<u32>| {
                let kept = rows.each_row().combinations().map(|[a, b, c]| a ^ (b / 2) ^ (c / 4)).filter(|word| word % 3 > 0);
                kept.map(|word| [word, 1]).reduce_rows([0, 0], |left, right| [right[0], left[1] + right[1]])
            });
            let expected = host.iter().map(|row| {
                let words = choices(0..row.len()).into_iter().map(|[a, b, c]| row[a] ^ (row[b] / 2) ^ (row[c] / 4));
                words.filter(|word| word % 3 > 0).fold([0, 0], |[_, count], word| [word, count + 1])
            });
            assert_holds(&last_kept.collect()?, &Vec::from_iter(expected));
            let below = gpu!(|rows: Rows<u32>| {
                rows.each_row().cartesian_product(rows.each_row()).map(|(a, b)| u32::from(a < b / 2)).reduce_rows(5, |a, b| a + b)
            });
            let expected = host.iter().map(|row| 5 + row.iter().flat_map(|a| row.iter().filter(move |&b| *a < b / 2)).count() as u32);
            assert_holds(&below.collect()?, &Vec::from_iter(expected));
        }
    }

    fn too_many_candidates_are_refused(device) {
        let longest = (1 << 56) - 1;
        for len in [379_625_063, 1 << 40, usize::MAX] {
            assert_refused(index_combinations::<[usize; 2]>(device, len).count(), Cause::Overflow, longest);
        }
        assert_refused(index_combinations::<[usize; 8]>(device, 1 << 20).count(), Cause::Overflow, longest);
        assert_refused(index_product_items(device, 1 << 32, 1 << 32).count(), Cause::Overflow, longest);
        let offsets = Offsets::from_host(device, &[0, 5, 1 << 30])?;
        assert_refused(combinations_in_rows::<[usize; 4]>(&offsets).collect_rows(), Cause::Overflow, 1);
    }

    fn a_cartesian_product_has_a_row_for_each_left_item(device) {
        for (left, right) in [(0, 5), (5, 0), (1, 1), (3000, 1), (700, 3), (90, 31), (40, 33), (5, 2500)] {
            let (lefts, rights) = index_product(device, left, right).collect_rows()?;
            assert_same(&lefts.to_rows()?, &Vec::from_iter((0..left).map(|index| vec![index; right])));
            assert_same(&rights.to_rows()?, &vec![Vec::from_iter(0..right); left]);
        }
    }

    fn pairs_are_filtered_at_any_density(device) {
        for (len, odds) in [(0, 1), (2, 1), (50, 3), (700, 1), (700, 2), (700, 40), (1100, 5000), (700, u32::MAX)] {
            let items = random::<u32>(len, 1);
            let (numbers, kept) = (upload(device, &items), lucky_among(&items, odds));
            assert_eq!(lucky_pairs(&numbers, odds).count()?, kept.len());
            assert_holds(&*lucky_pairs(&numbers, odds).collect()?, &kept);
            assert_writes(device, (1, kept.len() + 3), &kept, |output| lucky_pairs(&numbers, odds).write_to(output));
        }
    }

    fn kept_pairs_stay_within_an_output_that_is_too_small(device) {
        let items = random::<u32>(300, 1);
        let (numbers, mut output) = (upload(device, &items), upload(device, &[[7, 7]; 20_000]));
        let count = lucky_pairs(&numbers, 2).write_to(&mut output.slice_mut(..10_001)?)?;
        assert_refused(count.get(), Cause::OutputTooSmall, 10_001);
    }

    fn an_impure_filter_gives_real_pairs_or_an_error(device) {
        for wanted in (100_000..900_000).step_by(200_000) {
            match fickle_pairs(device, 700, wanted).collect() {
                Ok(pairs) => assert!(pairs.to_vec()?.iter().all(|&[first, second]| first < second && second < 700)),
                Err(error) => assert_eq!(error.bad_data().map(|bad| bad.0), Some(Cause::Invalid)),
            }
        }
    }

    fn pairs_feed_every_sink(device) {
        let items = random::<u32>(150, 1);
        let (numbers, every, kept) = (upload(device, &items), lucky_among(&items, 1), lucky_among(&items, 3));
        let (firsts, seconds) = all_pairs(&numbers).collect()?;
        assert_same(&Vec::from_iter(iter::zip(firsts.to_vec()?, seconds.to_vec()?).map(<[u32; 2]>::from)), &every);
        let functions = upload(device, &Vec::from_iter(items.iter().copied().map(affine)));
        assert_eq!(joined_pairs(&functions).get()?, every.iter().flatten().copied().map(affine).reduce(Affine::join));
        assert_holds(&*running_lucky_pairs(&numbers, 3).collect()?, &running(kept.iter().map(|pair| pair[0]), u32::wrapping_add));
        assert_eq!(running_lucky_pairs(&numbers, 3).count()?, kept.len());
        let (lucky, unlucky) = pairs_by_luck(&numbers, 3).split()?;
        assert_holds(&lucky, &kept);
        assert_holds(&unlucky, &Vec::from_iter(every.into_iter().filter(|&[first, second]| !is_lucky(first, second, 3))));
        let wide = Vec::from_iter(lucky_among(&items[..40], 3).iter().map(|[first, second]| [first ^ second; 256]));
        assert_holds(&*wide_lucky_pairs(&numbers.slice(..40)?, 3).collect()?, &wide);
        let pages = wide_lucky_pairs(&numbers.slice(..40)?, 3).pages(100).collect::<Result<Vec<_>>>()?;
        assert_same(&Vec::from_iter(pages.iter().flat_map(|page| page.to_vec())), &wide);
    }

    fn an_expansion_can_be_paired(device) {
        let ranks = [0, 1, 2, 0, 0, 1];
        let expected = Vec::from_iter(choices(0..6).into_iter().map(|pair: [usize; 2]| pair.map(|index| ranks[index])));
        assert_holds(&*pairs_of_ranks(&upload(device, &[3, 0, 1, 2])).collect()?, &expected);
    }

    fn combinations_stay_within_their_rows(device) {
        for lengths in [vec![], vec![0, 1, 0], vec![0, 5, 0, 0, 2, 4, 3, 1, 0], random_below(7, 900, 1), vec![1, 26, 0]] {
            check_within_rows::<2>(device, &lengths)?;
            check_within_rows::<3>(device, &lengths)?;
            check_within_rows::<4>(device, &lengths)?;
        }
        check_within_rows::<2>(device, &[3, 300, 2])?;
    }

    fn rows_are_crossed_with_the_same_rows_of_another_array(device) {
        let (left, right) = (rows_of::<u32>(&random_below(9, 800, 1), 2), rows_of::<u16>(&random_below(12, 800, 3), 4));
        let (a, b) = (Jagged::from_rows(device, &left)?, Jagged::from_rows(device, &right)?);
        for odds in [1, 7] {
            let crossed = |(left, right): (&Vec<u32>, &Vec<u16>)| {
                let all = left.iter().flat_map(|&a| right.iter().map(move |&b| (a, b)));
                all.filter(|&(a, b)| is_lucky(a, b.into(), odds)).unzip::<_, _, Vec<_>, Vec<_>>()
            };
            let (firsts, seconds): (Vec<_>, Vec<_>) = iter::zip(&left[5..], &right[3..798]).map(crossed).unzip();
            let kept = lucky_matches(&a.slice(5..)?, &b.slice(3..798)?, odds).collect_rows()?;
            assert_same(&kept.0.to_rows()?, &firsts);
            assert_same(&kept.1.to_rows()?, &seconds);
        }
        assert_refused(lucky_matches(&a, &b.slice(1..)?, 1).collect_rows(), Cause::UnequalLengths, 799);
    }

    fn a_filter_keeps_its_rows_even_when_they_are_empty(device) {
        let rows = Jagged::from_rows(device, [vec![], vec![8, 12], vec![], vec![18], vec![], vec![]])?;
        let kept = halves_above_in_rows(rows.values(), rows.offsets(), 5).collect_rows()?;
        assert_eq!((kept.values().to_vec()?, kept.offsets().to_vec()?), (vec![6, 9], vec![0, 0, 1, 1, 2, 2, 2]));
        let later = halves_above_in_rows(rows.values(), rows.offsets(), 0).range(1..).collect_rows()?;
        assert_eq!((later.values().to_vec()?, later.offsets().to_vec()?), (vec![6, 9], vec![0, 0, 1, 1, 2, 2, 2]));
        let short = rows.values().slice(1..)?;
        assert_refused(halves_above_in_rows(&short, rows.offsets(), 5).collect_rows(), Cause::UnequalLengths, 2);
        for lengths in row_shapes() {
            let host = rows_of::<u32>(&lengths, 1);
            let (rows, halves) = (Jagged::from_rows(device, &host)?, |row: &Vec<u32>| Vec::from_iter(row.iter().map(|value| value / 2).filter(|&half| half > 1 << 30)));
            let kept = halves_above_in_rows(rows.values(), rows.offsets(), 1 << 30).collect_rows()?;
            assert_same(&kept.to_rows()?, &Vec::from_iter(host.iter().map(halves)));
        }
    }

    fn the_rows_of_a_result_are_those_of_the_outermost_loop(device) {
        let items = random::<u32>(200, 1);
        let partners = |(index, &first): (usize, &u32)| Vec::from_iter(items[index + 1..].iter().copied().filter(|&second| is_lucky(first, second, 9)));
        assert_same(&lucky_partners(&upload(device, &items), 9).collect_rows()?.to_rows()?, &Vec::from_iter(items.iter().enumerate().map(partners)));

        let sizes = random_below(20, 300, 2);
        let triangle = |&size: &u32| Vec::from_iter((0..size).flat_map(|outer| (0..outer).map(move |inner| [outer, inner])).filter(|&[outer, inner]| is_lucky(outer, inner, 3)));
        assert_same(&lucky_triangles(&upload(device, &sizes), 3).collect_rows()?.to_rows()?, &Vec::from_iter(sizes.iter().map(triangle)));
    }
}
