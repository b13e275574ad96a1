//! Moves that have a direction or a condition.

use std::iter;

use upthrust::{Cause, Device, Result};
use upthrust_tests::pipelines::*;

use crate::support::*;

fn check_moves<T: Plain>(device: &Device) -> Result<()> {
    for len in few_lens::<T>().map(|len| len.min(3000)) {
        let (items, others, mask) = (random::<T>(len, 1), random::<T>(len, 2), random_mask(len, 60));
        // An index is not looked at where its flag is clear.
        let indices = Vec::from_iter(
            iter::zip(random_below(len.max(1) as u32, len, 4), &mask)
                .map(|(index, &flag)| if flag { index as i32 } else { -1 }),
        );
        let (values, flags, places) = (upload(device, &items), upload(device, &mask), upload(device, &indices));
        let (mut gathered, mut scattered, mut filled) = (others.clone(), others.clone(), others.clone());
        for position in (0..len).filter(|&position| mask[position]) {
            gathered[position] = items[indices[position] as usize];
            scattered[indices[position] as usize] = items[position];
            filled[position] = T::zeroed();
        }
        let check = |expected: &[T], change: &dyn Fn(&mut upthrust::DeviceVec<T>) -> Result<()>| {
            let mut output = upload(device, &others);
            change(&mut output).map(|()| assert_holds(&output, expected))
        };
        check(&gathered, &|output| values.gather_where(&places, &flags, output))?;
        check(&scattered, &|output| output.scatter_where(&places, &flags, &values))?;
        check(&filled, &|output| output.fill_where(&flags, T::zeroed()))?;
        check(&Vec::from_iter(others.iter().rev().copied()), &|output| output.reverse())?;
        check(&with_flag(&others, &mask, true), &|output| output.retain(&flags))?;
        check(&with_flag(&others, &mask, false), &|output| output.remove_if(&flags))?;
    }
    Ok(())
}

on_every_device! {
    fn items_of_any_size_move_where_their_flag_is_set(device) {
        for_each_type!(check_moves(device): u8, u16, u32, u64, u128, [u16; 3], [u32; 256]);
    }

    fn a_flagged_index_out_of_range_is_refused(device) {
        let (wide, mask, indices) = (upload(device, &[[0u8; 3]; 3]), upload(device, &[false, true, true]), upload(device, &[9, 0, 3]));
        let mut output = wide.clone();
        wide.gather_where(&indices, &mask, &mut output)?;
        assert_refused(output.to_vec(), Cause::OutOfRange, 2);
        let mut output = wide.clone();
        output.scatter_where(&indices, &mask, &wide)?;
        assert_refused(output.to_vec(), Cause::OutOfRange, 2);
        assert_refused(output.fill_where(&mask.slice(1..)?, [0; 3]), Cause::UnequalLengths, 2);
    }

    fn a_pipeline_retains_in_place(device) {
        let len = if is_slow(device) { 50_000 } else { 5_000_000 };
        let (keys, values) = (random::<u32>(len, 1), random::<u8>(len, 2));
        for limit in [0, 1 << 31, u32::MAX - 4_000_000] {
            let (mut device_keys, mut device_values) = (upload(device, &keys), upload(device, &values));
            let before = device.counters().bytes_in_use;
            let kept = retain_below(&mut device_keys, &mut device_values, limit).run()?.get()?;
            assert!(device.counters().peak_bytes < before + len / 10);
            let mask = Vec::from_iter(keys.iter().map(|&key| key < limit));
            assert_holds(&device_keys.slice(..kept)?, &with_flag(&keys, &mask, true));
            assert_holds(&device_values.slice(..kept)?, &with_flag(&values, &mask, true));
        }
    }

    fn items_part_three_ways(device) {
        for len in [0, 1, 9000] {
            let items = random_below(6, len, 1);
            let chosen = |test: &dyn Fn(u32) -> bool| Vec::from_iter(items.iter().copied().filter(|&item| test(item)));
            let mut numbers = upload(device, &items);
            assert_same(&by_remainder(&numbers).collect_rows()?.to_rows()?, &[0, 1, 2].map(|class| chosen(&|item| item % 3 == class)));
            let parts = numbers.partition_three_ways(2)?.map(|part| part.to_vec().unwrap());
            assert_same(&parts, &[-1, 0, 1].map(|order| chosen(&|item| item.cmp(&2) as i8 == order)));
            numbers.replace(2, 9)?;
            assert_holds(&numbers, &Vec::from_iter(items.iter().map(|&item| if item == 2 { 9 } else { item })));
        }
    }
}
