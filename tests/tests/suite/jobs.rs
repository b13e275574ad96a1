//! Ranges of a source, and lengths that stay on the device.

use upthrust::{Cause, DeviceVec, Error, Jagged};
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

    fn a_plan_whose_parts_depend_on_one_another_has_no_shards(device) {
        let (numbers, mut functions) = (upload(device, &[3, 1, 1, 2]), upload(device, &[1, 2, 3, 4].map(affine)));
        let rows = Jagged::from_rows(device, [[1, 2, 3, 4].map(affine)])?;
        let refusals = [
            joined_so_far(&functions).shard(1, 2).collect().err(),
            joined_so_far_below(&numbers, 9).shard(0, 2).count().err(),
            joined_so_far_by_key(&numbers, &functions).shard(1, 2).collect().err(),
            joined_so_far_in_rows(&rows).shard(1, 2).collect().err(),
            joined_by_key(&numbers, &functions).shard(1, 2).collect().err(),
            joined_rows(&rows, affine(0)).shard(1, 2).collect().err(),
            merging::sorted(&numbers, !0).shard(1, 2).collect().err(),
            merging::sorted_rows(&Jagged::from_rows(device, [[2, 1]])?, !0).shard(1, 2).collect_rows().err(),
            joined_before(&mut functions, affine(0)).shard(1, 2).run().err(),
        ];
        assert!(refusals.iter().all(|error| matches!(error, Some(Error::NotShardable { .. }))), "{refusals:?}");
        assert_holds(&functions, &[1, 2, 3, 4].map(affine));
        assert_holds(&merging::sorted(&numbers, !0).shard(0, 1).collect()?, &[1, 1, 2, 3]);
    }

    fn shards_of_reductions_stores_and_scatters_make_up_the_whole(device) {
        let (items, mut stored, mut counts) = ([3, 1, 1, 2, 0], upload(device, &[0u32; 5]), upload(device, &[0; 4]));
        let (numbers, functions, mut totals) = (upload(device, &items), upload(device, &items.map(affine)), Vec::new());
        for index in 0..3 {
            totals.extend(joined(&functions).shard(index, 3).get()?);
            negate_every(&mut stored, 0, 1).shard(index, 3).run()?;
            tally(&numbers, &mut counts).shard(index, 3).run()?;
        }
        assert_eq!(totals.into_iter().reduce(Affine::join), items.map(affine).into_iter().reduce(Affine::join));
        let halves = [0, 1].map(|index| sums::sum_of(&numbers).shard(index, 2).get());
        assert_eq!(halves, [Ok(Some(4)), Ok(Some(3))]);
        assert_holds(&stored, &[!0; 5]);
        assert_holds(&counts, &[1, 2, 1, 1]);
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
