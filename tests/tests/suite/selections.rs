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
    }

    fn the_least_floats_come_in_the_one_order(device) {
        let mut host = Vec::from_iter(random::<i32>(17_000, 1).into_iter().map(|number| number.unsigned_abs() as f32 + 1.0));
        host[100..105].copy_from_slice(&[-f32::NAN, 0.0, -0.0, -2.0, f32::INFINITY]);
        let floats = upload(device, &host);
        assert_holds(&*floats.positions_of_bottom_k(3)?, &[103, 101, 102]);
        assert_holds(&*floats.positions_of_top_k(2)?, &[100, 104]);
        assert_eq!((floats.nth_least(0)?, floats.nth_least(16_998)?, floats.nth_least(17_000)?), (Some(-2.0), Some(f32::INFINITY), None));
    }

    fn each_row_gives_its_extremes_and_its_best(device) {
        for lengths in [vec![0, 2, 0, 1], random_below(9, 700, 1), random_below(3000, 4, 2)] {
            let host = Vec::from_iter(rows_of::<u8>(&lengths, 3));
            let rows = Jagged::from_rows(device, &host)?;
            let ranks = gpu!(|rows: Rows<u8>| rows.each_row().position_of_max_by(u8::cmp).map(|rank| rank.unwrap_or(usize::MAX)));
            let first_greatest = |row: &Vec<u8>| row.iter().position(|item| Some(item) == row.iter().max()).unwrap_or(usize::MAX);
            assert_holds(&*ranks.collect()?, &Vec::from_iter(host.iter().map(first_greatest)));
            let least = gpu!(|rows: Rows<u8>| rows.each_row().bottom_k_by_key(3, |&item| item).by_row()).collect_rows()?.to_rows()?;
            assert_eq!(least.len(), host.len());
            for (least, mut row) in zip(least, host) {
                row.sort();
                assert_eq!(least, row[..row.len().min(3)]);
            }
        }
    }
}
