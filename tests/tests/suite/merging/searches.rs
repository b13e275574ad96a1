//! Searches and the join, with a comparison.

use upthrust_tests::pipelines::merging::{partners, searches};

use super::*;

on_every_device! {
    fn needles_are_placed_and_found(device) {
        for (items, right, mask) in sorted_inputs::<u32>() {
            let needles = random::<u32>(right.len(), 3);
            let bounds = |is_before: fn(&u32, &u32) -> bool| -> Vec<_> {
                let bound = |needle: &u32| items.partition_point(|item| is_before(&item.key(mask), &needle.key(mask)));
                needles.iter().map(bound).collect()
            };
            let (lower, upper, found) = searches(&upload(device, &items), &upload(device, &needles), mask).collect()?;
            assert_holds(&lower, &bounds(u32::lt));
            assert_holds(&upper, &bounds(u32::le));
            assert_holds(&found, &Vec::from_iter(bounds(u32::lt).iter().zip(&bounds(u32::le)).map(|(a, b)| a < b)));
        }
    }

    fn a_join_has_every_pair_of_equal_items(device) {
        for (left, right, mask) in [(0, 5, 1), (5, 0, 1), (2000, 300, 0xFFF), (3, 5000, 1), (900, 40, 3)] {
            let (left, right) = (random::<u32>(left, 1), in_order(random::<u32>(right, 2), mask));
            let pairs = left.iter().flat_map(|&a| right.iter().map(move |&b| [a, b]));
            let expected: Vec<_> = pairs.filter(|[a, b]| a.key(mask) == b.key(mask)).collect();
            assert_holds(&partners(&upload(device, &left), &upload(device, &right), mask).collect()?, &expected);
        }
    }

    fn bad_input_stays_in_range(device) {
        let (left, right) = (random(500, 1), random(3001, 2));
        let (a, b) = (upload(device, &left), upload(device, &right));
        for mask in [NO_ORDER, 3] {
            let (lower, upper, _) = searches(&a, &b, mask).collect()?;
            assert!(lower.to_vec()?.iter().chain(&upper.to_vec()?).all(|&bound| bound <= left.len()));
            assert_error_or_among(Ok(partners(&a, &b, mask).collect()?.to_vec()?.concat()), &[&left, &right]);
        }
    }
}
