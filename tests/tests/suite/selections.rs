//! The greatest and the least items, of a whole source and within rows.

use std::cmp::Reverse;
use std::iter::zip;

use upthrust::internal::Sample;
use upthrust::prelude::*;
use upthrust::{Device, Jagged, Result};

use crate::support::*;

#[pipeline]
pub fn best(scores: Slice<u32>, k: usize) -> impl View<Item = (u32, u32)> {
    scores.enumerate().map(|(position, score)| (position as u32, score)).top_k_by_key(k, |&(_, score)| score)
}

fn check_best(device: &Device, scores: &[u32], ks: &[usize]) -> Result<()> {
    let (on_device, mut expected) = (upload(device, scores), Vec::from_iter(0..scores.len()));
    expected.sort_by_key(|&position| Reverse(scores[position]));
    for &k in ks {
        let positions = &expected[..k.min(scores.len())];
        let greatest = Vec::from_iter(positions.iter().map(|&position| scores[position]));
        let found = best(&on_device, k).collect()?;
        assert_holds(&found.0, &Vec::from_iter(positions.iter().map(|&position| position as u32)));
        assert_holds(&found.1, &greatest);
        assert_holds(&*on_device.positions_of_top_k(k)?, positions);
        assert_holds(&*on_device.top_k(k)?, &greatest);
    }
    Ok(())
}

/// The positions of the best of each row, among all the scores.
#[pipeline]
pub fn best_of_rows(scores: Rows<u32>, k: usize) -> impl ByRow<Item = usize> {
    let rows = scores.segments();
    let best = scores.values().enumerate().in_rows(rows).top_k_by_key(k, |&(_, score)| score);
    best.map(|(position, _)| position).by_row()
}

fn check_best_of_rows(device: &Device, host: &[Vec<u32>], k: usize) -> Result<()> {
    let (rows, best) = (Jagged::from_rows(device, host)?, |row: &Vec<u32>| {
        let mut ranks = Vec::from_iter(0..row.len());
        ranks.sort_by_key(|&rank| Reverse(row[rank]));
        ranks[..k.min(row.len())].to_vec()
    });
    let ranks = Vec::from_iter(host.iter().map(best));
    assert_same(&rows.positions_of_top_k_within_rows(k)?.to_rows()?, &ranks);
    let scores = zip(host, &ranks).map(|(row, ranks)| Vec::from_iter(ranks.iter().map(|&rank| row[rank])));
    assert_same(&rows.top_k_within_rows(k)?.to_rows()?, &Vec::from_iter(scores));
    let positions = zip(rows.offsets().to_vec()?, &ranks)
        .map(|(start, ranks)| Vec::from_iter(ranks.iter().map(|rank| start + rank)));
    assert_same(&best_of_rows(&rows, k).collect_rows()?.to_rows()?, &Vec::from_iter(positions));
    Ok(())
}

fn least_of_rows<T: Ord>(mut rows: Vec<Vec<T>>, k: usize) -> Vec<Vec<T>> {
    for row in &mut rows {
        row.sort();
        row.truncate(k);
    }
    rows
}

on_every_device! {
    fn the_best_are_sorted_and_ties_go_to_the_earlier(device) {
        check_best(device, &[], &[0, 3])?;
        check_best(device, &random_below(9, 100, 1), &[0, 1, 100, usize::MAX])?;
        check_best(device, &random(20_000, 2), &[0, 1, 3000, 15_000])?;
        check_best(device, &[5; 20_000], &[10])?;
        check_best(device, &Vec::from_iter(0..20_000), &[10])?;
    }

    fn a_sample_that_misleads_costs_only_time(device) {
        let (mut scores, sample) = (random_below(1000, 20_000, 1), Sample::new(20_000, 400));
        assert!(sample.len > 0 && sample.cut < 399);
        (0..sample.len).for_each(|number| scores[sample.position(number)] += 1000);
        check_best(device, &scores, &[400])?;
        (0..sample.len).for_each(|number| scores[sample.position(number)] = 0);
        check_best(device, &scores, &[400])?;
    }

    fn the_least_floats_come_in_the_one_order(device) {
        let mut host = Vec::from_iter(random::<i32>(17_000, 1).into_iter().map(|number| number.unsigned_abs() as f32 + 1.0));
        host[100..105].copy_from_slice(&[-f32::NAN, 0.0, -0.0, -2.0, f32::INFINITY]);
        let floats = upload(device, &host);
        assert_holds(&*floats.positions_of_bottom_k(3)?, &[103, 101, 102]);
        assert_holds(&*floats.positions_of_top_k(2)?, &[100, 104]);
        assert_eq!((floats.nth_least(0)?, floats.nth_least(16_998)?, floats.nth_least(17_000)?), (Some(-2.0), Some(f32::INFINITY), None));
    }

    fn the_best_of_long_rows_are_found_by_a_sample(device) {
        let uneven = rows_of::<u32>(&[0, 29_000, 1, 0, 40, 42_001, 3], 1);
        assert!(Sample::of_rows(71_045, 7, 33).len > 0 && Sample::of_rows(71_045, 7, 300).len == 0);
        [33, 300].into_iter().try_for_each(|k| check_best_of_rows(device, &uneven, k))?;
        check_best_of_rows(device, &[vec![7; 15_000], Vec::from_iter(0..15_000), random_below(4, 5000, 2)], 33)?;
    }

    fn a_few_of_the_best_are_picked_from_rows_of_any_lengths(device) {
        let uneven = rows_of::<u32>(&[0, 9000, 1, 0, 40, 1199, 4096, 2047, 4097, 3], 1);
        [0, 1, 5, 32, usize::MAX].into_iter().try_for_each(|k| check_best_of_rows(device, &uneven, k))?;
        check_best_of_rows(device, &[vec![0; 9000], Vec::from_iter(0..9000), random_below(4, 5000, 2)], 4)?;
        // Threads take all but the longest of these, unless `k` is too great for them.
        let short = rows_of(&[random_below(140, 300, 3), vec![5000, 0, 400], random_below(9, 40, 4)].concat(), 4);
        [1, 10, 16, 17].into_iter().try_for_each(|k| check_best_of_rows(device, &short, k))?;
        check_best_of_rows(device, &[vec![3; 60], Vec::from_iter(0..63), random_below(4, 64, 2)], 16)?;
        check_best_of_rows(device, &[], 2)?;

        let (wide, narrow) = (rows_of::<i64>(&[5000, 2, 70], 5), rows_of::<i8>(&[5000, 2, 70], 6));
        assert_same(&Jagged::from_rows(device, &wide)?.bottom_k_within_rows(7)?.to_rows()?, &least_of_rows(wide, 7));
        assert_same(&Jagged::from_rows(device, &narrow)?.bottom_k_within_rows(7)?.to_rows()?, &least_of_rows(narrow, 7));

        let (rows, host) = (Jagged::from_rows(device, &uneven)?, &uneven[1..6]);
        let least = host.iter().map(|row| Vec::from_iter(row.iter().copied().min()));
        assert_same(&rows.slice(1..6)?.bottom_k_within_rows(1)?.to_rows()?, &Vec::from_iter(least));
    }

    fn each_row_gives_its_extremes_and_its_best(device) {
        for lengths in [vec![0, 2, 0, 1], random_below(9, 700, 1), random_below(3000, 4, 2)] {
            let host = Vec::from_iter(rows_of::<u8>(&lengths, 3));
            let rows = Jagged::from_rows(device, &host)?;
            let ranks = gpu!(|rows: Rows<u8>| rows.each_row().position_of_max_by(u8::cmp).map(|rank| rank.unwrap_or(usize::MAX)));
            let first_greatest = |row: &Vec<u8>| row.iter().position(|item| Some(item) == row.iter().max()).unwrap_or(usize::MAX);
            assert_holds(&*ranks.collect()?, &Vec::from_iter(host.iter().map(first_greatest)));
            let least = gpu!(|rows: Rows<u8>| rows.each_row().bottom_k_by_key(3, |&item| item).by_row()).collect_rows()?.to_rows()?;
            assert_same(&least, &least_of_rows(host, 3));
        }
    }
}
