//! Ranges of a source, and lengths that stay on the device.

use upthrust::{Cause, DeviceVec};
use upthrust_tests::pipelines::*;

use crate::support::*;

on_every_device! {
    fn a_job_runs_any_range_of_its_source(device) {
        let (items, counts) = (random::<u32>(30_000, 1), random_below(13, 5000, 2));
        let affines: Vec<_> = items.iter().copied().map(affine).collect();
        let (numbers, functions, sizes) = (upload(device, &items), upload(device, &affines), upload(device, &counts));
        let all_ranks = ranks(&sizes).collect()?.1.to_vec()?;
        for range in [0..0, 5..6, 1..20_001, 12_345..29_000] {
            let kept: Vec<_> = items[range.clone()].iter().copied().filter(|&item| item < 1 << 31).collect();
            assert_holds(&*below(&numbers, 1 << 31).range(range.clone()).collect()?, &kept);
            let totals = running(affines[range.clone()].iter().copied(), Affine::join);
            assert_holds(&*joined_so_far(&functions).range(range.clone()).collect()?, &totals);
            assert_eq!(joined(&functions).range(range.clone()).get()?, totals.last().copied());
            assert_holds(&ranks(&sizes).range(range.clone()).collect()?.1, &all_ranks[range]);
        }
        assert_refused(below(&numbers, 0).range(..30_001).collect(), Cause::OutOfRange, 30_000);
    }

    fn a_count_feeds_the_next_job_without_a_wait(device) {
        let items = random::<u32>(40_000, 1);
        let (input, mut once, mut twice) = (upload(device, &items), DeviceVec::zeroed(device, 40_000)?, DeviceVec::zeroed(device, 40_000)?);
        let first = below(&input, 1 << 31).write_to(&mut once)?;
        let second = below(&once, 1 << 29).take(&first).write_to(&mut twice)?;
        assert_eq!(device.counters().waits, 0);
        let kept: Vec<_> = items.into_iter().filter(|&item| item < 1 << 29).collect();
        assert_writes(device, (0, 40_000), &vec![0; kept.len()], |output| differences(&twice, &twice).take(&second).write_to(output));
        assert_holds(&*differences(&twice, &DeviceVec::zeroed(device, 40_000)?).take(&second).collect()?, &kept);
        assert_eq!(joined_below(&twice, u32::MAX).take(&second).get()?, kept.into_iter().map(affine).reduce(Affine::join));
    }
}
