//! Gather and scatter.

use std::iter::zip;

use upthrust::{Cause, Device, Integer, Max, Min, Operator, Result, WrappingSum};

use crate::support::*;

fn gathers_and_scatters<T: Plain>(device: &Device) -> Result<()> {
    for (skew, len) in few_lens::<T>().into_iter().enumerate() {
        let (values, indices) = (random::<T>(len / 2 + 1, 1), random_below(len as u32 / 2 + 1, len, 2));
        let gathered: Vec<_> = indices.iter().map(|&index| values[index as usize]).collect();
        let (mut slots, on_device) = (skewed(device, &values, skew), upload(device, &indices));
        assert_writes(device, (skew, len), &gathered, |output| slots.slice(skew..)?.gather_into(&on_device, output));

        let (written, mut expected) = (random::<T>(len, 3), values);
        zip(&indices, &written).for_each(|(&index, &value)| expected[index as usize] = value);
        slots.slice_mut(skew..)?.scatter(&on_device, &upload(device, &written))?;
        assert_holds(&*slots.slice(skew..)?, &expected);
    }
    Ok(())
}

fn indexes<I: Integer + TryFrom<u32>>(device: &Device) -> Result<()> {
    let values = random::<u32>(100, 1);
    let picks = random_below(100, 3000, 2);
    let indices: Vec<I> = picks.iter().filter_map(|&pick| pick.try_into().ok()).collect();
    let gathered = upload(device, &values).gather(&*skewed(device, &indices, 1).slice(1..)?)?;
    assert_holds(&gathered, &picks.iter().map(|&pick| values[pick as usize]).collect::<Vec<_>>());
    Ok(())
}

fn combines<T: Integer + Plain>(device: &Device, operator: impl Operator, oracle: fn(T, T) -> T) -> Result<()> {
    let (indices, values, mut expected) = (random_below(37, 3000, 1), random::<T>(3000, 2), random::<T>(40, 3));
    let mut slots = upload(device, &expected);
    slots.slice_mut(1..38)?.scatter_reduce(&upload(device, &indices), &upload(device, &values), operator)?;
    zip(indices, values)
        .for_each(|(index, value)| expected[index as usize + 1] = oracle(expected[index as usize + 1], value));
    assert_holds(&slots, &expected);
    Ok(())
}

on_every_device! {
    fn items_of_any_size_move_and_the_last_wins(device) {
        for_each_item_size!(gathers_and_scatters(device));
    }

    fn any_integer_is_an_index(device) {
        for_each_type!(indexes(device): u8, i8, u16, i16, u32, i32, u64, i64, usize, isize);
        // As an unsigned byte, this index would be in range.
        assert_refused(upload(device, &[0u8; 300]).gather(&upload(device, &[0i8, -1]))?.verify(), Cause::OutOfRange, 1);
    }

    fn a_small_scatter_needs_little_memory(device) {
        let mut expected = random::<u8>(1 << 20, 1);
        let mut slots = upload(device, &expected);
        let indices: Vec<_> = random_below(500, 1000, 2).into_iter().map(|index| index * 2048).collect();
        let values = random::<u8>(1000, 3);
        slots.scatter(&upload(device, &indices), &upload(device, &values))?;
        zip(indices, values).for_each(|(index, value)| expected[index as usize] = value);
        assert_holds(&slots, &expected);
        assert!(device.counters().peak_bytes < (1 << 20) + 50_000);
    }

    fn unique_indices_take_no_scratch(device) {
        let values = random::<u64>(5000, 1);
        let (indices, input) = (upload(device, &Vec::from_iter((0..5000).rev())), upload(device, &values));
        let reversed: Vec<_> = values.into_iter().rev().collect();
        // SAFETY: the indices are a permutation.
        assert_writes(device, (1, 5000), &reversed, |output| unsafe { output.scatter_unique(&indices, &input) });
        // The indices, the values and the output take about 100,000 bytes, and a table of claims would take 40,000 more.
        assert!(device.counters().peak_bytes < 120_000);
    }

    fn every_integer_can_be_scatter_reduced(device) {
        macro_rules! check {
            ($($integer:ty),*) => {$(
                combines(device, WrappingSum, <$integer>::wrapping_add)?;
                combines::<$integer>(device, Min, Ord::min)?;
                combines::<$integer>(device, Max, Ord::max)?;
            )*};
        }
        check!(u8, i8, u16, i16, u32, i32, u64, i64);
    }
}
