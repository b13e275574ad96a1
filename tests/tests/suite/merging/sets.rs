//! Set operations with a comparison.

use upthrust_tests::pipelines::merging::{difference, intersection, symmetric_difference, union};

use super::*;

on_every_device! {
    fn repeats_follow_the_rules(device) {
        for (left, right, mask) in sorted_inputs::<u32>() {
            let expected = |keeps| combined(&left, &right, |item| item.key(mask), keeps);
            let (left, right) = (upload(device, &left), upload(device, &right));
            assert_holds(&union(&left, &right, mask).collect()?, &expected(UNION));
            let common = expected(INTERSECTION);
            assert_writes(device, (1, common.len()), &common, |kept| intersection(&left, &right, mask, kept).run());
            assert_holds(&difference(&left, &right, mask).collect()?, &expected(DIFFERENCE));
            assert_holds(&symmetric_difference(&left, &right, mask).collect()?, &expected(SYMMETRIC_DIFFERENCE));
        }
    }

    fn items_may_be_wide(device) {
        for (left, right, mask) in sorted_inputs::<[u32; 20]>() {
            let kept = symmetric_difference(&upload(device, &left), &upload(device, &right), mask).collect()?;
            assert_holds(&kept, &combined(&left, &right, |item| item.key(mask), SYMMETRIC_DIFFERENCE));
        }
    }

    fn they_count_page_and_shard(device) {
        let (left, right) = (in_order(random::<u32>(3000, 1), 0xF), in_order(random(2900, 2), 0xF));
        let expected = combined(&left, &right, |item| item.key(0xF), UNION);
        let (left, right, mut paged) = (upload(device, &left), upload(device, &right), Vec::new());
        assert_eq!(union(&left, &right, 0xF).count()?, expected.len());
        for page in union(&left, &right, 0xF).pages(700) {
            paged.extend_from_slice(&page?);
        }
        assert_same(&paged, &expected);
        let shards = (0..7).map(|shard| union(&left, &right, 0xF).shard(shard, 7).collect()?.to_vec());
        assert_same(&shards.collect::<Result<Vec<_>>>()?.concat(), &expected);
    }

    fn bad_input_gives_only_its_own_items(device) {
        let (left, right) = (random(9000, 1), random(7001, 2));
        for mask in [NO_ORDER, 3] {
            let kept = union(&upload(device, &left), &upload(device, &right), mask).collect();
            assert_error_or_among(kept.and_then(|kept| kept.to_vec()), &[&left, &right]);
        }
    }
}
