//! Filters, compaction and partition.

use upthrust::{Cause, Device, DeviceVec, Result};
use upthrust_tests::pipelines::*;

use crate::support::*;

fn by_mask<T: Plain>(device: &Device) -> Result<()> {
    for (skew, len) in few_lens::<T>().into_iter().enumerate() {
        let (items, mask) = (random::<T>(len, 1), random_mask(len, 40));
        let (buffer, flags, kept) =
            (skewed(device, &items, skew), upload(device, &mask), with_flag(&items, &mask, true));
        let input = buffer.slice(skew..)?;
        let count = assert_writes(device, (skew, kept.len()), &kept, |output| input.compact_into(&flags, output));
        assert_eq!(count.get()?, kept.len());
        let (first, second) = input.partition(&flags)?;
        assert_holds(&first, &kept);
        assert_holds(&second, &with_flag(&items, &mask, false));
    }
    Ok(())
}

macro_rules! check_flagged {
    ($device:ident, $($item:ty),*) => {$(
        for len in few_lens::<$item>() {
            let (items, mask) = (random::<$item>(len, 1), random_mask(len, 60));
            let (first, second) = flagged(&upload($device, &items), &upload($device, &mask)).split()?;
            assert_holds(&first, &with_flag(&items, &mask, true));
            assert_holds(&second, &with_flag(&items, &mask, false));
        }
    )*};
}

on_every_device! {
    fn filters_at_every_edge(device) {
        for (index, len) in all_edges().into_iter().enumerate() {
            let (items, limit) = (random::<u32>(len, 1), [1 << 31, u32::MAX, 1 << 25, 0][index % 4]);
            let kept: Vec<_> = items.iter().copied().filter(|&item| item < limit).collect();
            let count = assert_writes(device, (index % 5, len), &kept, |output| below(&upload(device, &items), limit).write_to(output));
            assert_eq!(count.get()?, kept.len());
        }
    }

    fn masks_at_every_edge(device) {
        for len in edges(1 << 14) {
            let (items, mask) = (random::<u32>(len, 1), random_mask(len, 70));
            let (input, flags, rest) = (upload(device, &items), upload(device, &mask), with_flag(&items, &mask, false));
            let mut first = DeviceVec::zeroed(device, len)?;
            let counts = assert_writes(device, (1, rest.len()), &rest, |second| input.partition_into(&flags, &mut first, second));
            assert_eq!(counts.1.get()?, rest.len());
            assert_holds(&*first.slice(..counts.0.get()?)?, &with_flag(&items, &mask, true));
        }
    }

    fn masks_at_every_misalignment(device) {
        let (items, mask) = (random::<u8>(9000, 1), random_mask(9016, 50));
        for skew in 0..16 {
            let (input, flags) = (skewed(device, &items, skew), upload(device, &mask));
            let kept = input.slice(skew..)?.compact(&flags.slice(skew / 2..skew / 2 + 9000)?)?;
            assert_holds(&kept, &with_flag(&items, &mask[skew / 2..], true));
        }
    }

    fn masks_take_items_of_any_size(device) {
        for_each_item_size!(by_mask(device));
    }

    fn pipelines_take_odd_and_wide_items(device) {
        check_flagged!(device, Affine, [u8; 3], [Affine; 3], [Affine; 128]);
    }

    fn filters_feed_other_stages(device) {
        let (items, limit) = (random::<u32>(30_000, 1), 3 << 30);
        let (input, places) = (upload(device, &items), Vec::from_iter((0..items.len()).filter(|&at| items[at] < limit)));
        let kept: Vec<_> = places.iter().map(|&at| items[at]).collect();
        let (positions, bytes) = places_below(&input, limit).collect()?;
        assert_holds(&positions, &places);
        assert_holds(&bytes, &kept.iter().map(|&item| item as u8).collect::<Vec<_>>());

        let (evens, odds): (Vec<u32>, Vec<u32>) = kept.iter().partition(|&item| item % 2 == 0);
        let (first, second) = parity_below(&input, limit).split()?;
        assert_holds(&first, &evens);
        assert_holds(&second, &odds);
        let count = assert_writes(device, (0, items.len()), &kept, |output| store_below(&input, limit, output).run());
        assert_eq!(count.get()?, kept.len());
    }

    fn an_output_that_is_too_small_is_an_error(device) {
        let (items, mask) = (upload(device, &random::<[u16; 3]>(20_000, 1)), upload(device, &[true; 20_000]));
        let mut output = DeviceVec::zeroed(device, 15_000)?;
        assert_refused(items.compact_into(&mask, &mut output)?.get(), Cause::OutputTooSmall, 15_000);
        assert_refused(output.to_vec(), Cause::OutputTooSmall, 15_000);
        let numbers = upload(device, &random::<u32>(20_000, 1));
        let mut output = DeviceVec::zeroed(device, 9)?;
        assert_refused(store_below(&numbers, 1 << 31, &mut output).run()?.get(), Cause::OutputTooSmall, 9);
    }
}
