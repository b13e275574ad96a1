//! The merge, as a view.

use upthrust::{Cause, Count, Device, DeviceSlice};
use upthrust_tests::pipelines::merging::{merged, merged_and_inverted, merged_backwards, merged_sums};

use super::*;

fn merges<T: Plain + Keyed>(
    device: &Device,
    merge: impl Fn(&DeviceSlice<T>, &DeviceSlice<T>, u32, &mut DeviceSlice<T>) -> Result<Count>,
) -> Result<()> {
    for (left, right, mask) in sorted_inputs::<T>() {
        let expected = in_order([&left[..], &right].concat(), mask);
        let (left, right) = (skewed(device, &left, 1), skewed(device, &right, 3));
        let (left, right) = (left.slice(1..)?, right.slice(3..)?);
        assert_writes(device, (2, expected.len()), &expected, |output| merge(&left, &right, mask, output));
    }
    Ok(())
}

on_every_device! {
    fn items_of_any_size_merge_stably(device) {
        merges::<u32>(device, |left, right, mask, output| merged(left, right, mask).write_to(output))?;
        merges::<[u8; 3]>(device, |left, right, mask, output| merged(left, right, mask).write_to(output))?;
        merges::<[u32; 9]>(device, |left, right, mask, output| merged(left, right, mask).write_to(output))?;
        merges::<[u32; 256]>(device, |left, right, mask, output| merged(left, right, mask).write_to(output))?;
    }

    fn it_can_be_entered_anywhere(device) {
        let (left, right) = (in_order(random(3000, 1), 0xFF), in_order(random(2000, 2), 0xFF));
        let mut expected = in_order([&left[..], &right].concat(), 0xFF);
        let (left, right) = (upload::<u32>(device, &left), upload(device, &right));
        assert_holds(&merged(&left, &right, 0xFF).range(777..4001).collect()?, &expected[777..4001]);
        expected.reverse();
        assert_holds(&merged_backwards(&left, &right, 0xFF).collect()?, &expected);
    }

    fn it_feeds_a_scan_and_names_the_first_bad_item(device) {
        let (mut left, right) = (in_order(random_below(9000, 5000, 1), !0), in_order(random_below(9000, 700, 2), !0));
        let expected = running(in_order([&left[..], &right].concat(), !0), u32::wrapping_add);
        assert_holds(&merged_sums(&upload(device, &left), &upload(device, &right)).collect()?, &expected);
        [2047, 2100, 4095].into_iter().for_each(|position| left[position] = !0);
        let sums = merged_sums(&upload(device, &left), &upload(device, &right)).collect()?;
        assert_refused(sums.verify(), Cause::Invalid, 2047);
    }

    fn bad_input_gives_only_its_own_items(device) {
        let (left, right) = (random(9000, 1), random(7001, 2));
        let (a, b) = (upload::<u32>(device, &left), upload(device, &right));
        for mask in [NO_ORDER, 0xFFFF] {
            let mut items = merged(&a, &b, mask).collect()?.to_vec()?;
            items.extend(merged_and_inverted(&a, &b, mask).collect()?.to_vec()?.iter().map(|item| !item));
            assert_error_or_among(Ok(items), &[&left, &right]);
        }
    }

    fn a_warp_steps_from_span_to_span(device) {
        // Only a long merge gives a warp several spans.
        let len = if is_slow(device) { 5000 } else { 9_000_000 };
        let rising = |seed| running(random_below(5, len, seed), u32::wrapping_add);
        let (left, right) = (rising(1), rising(2));
        let (a, b) = (upload(device, &left), upload(device, &right));
        let all = in_order([&left[..], &right].concat(), !0);
        assert_holds(&merged_and_inverted(&a, &b, !0).collect()?, &Vec::from_iter(all.iter().map(|item| !item)));
        assert_holds(&a.merge(&b)?, &all);
        assert_holds(&a.union(&b)?, &combined(&left, &right, |&item| item, UNION));
    }
}
