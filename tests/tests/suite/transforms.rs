//! Views, maps and stores.

use std::iter::zip;

use upthrust::{Cause, DeviceVec};
use upthrust_tests::pipelines::*;

use crate::support::*;

on_every_device! {
    fn maps_at_every_edge(device) {
        for len in edges(1 << 12) {
            let (a, b) = (random::<u32>(len, 1), random::<u32>(len, 2));
            let expected: Vec<_> = zip(&a, &b).map(|(a, b)| a.wrapping_sub(*b)).collect();
            assert_writes(device, (0, len), &expected, |output| differences(&upload(device, &a), &upload(device, &b)).write_to(output));
            assert_holds(&*squares(device, len).collect()?, &Vec::from_iter((0..len).map(|n| n * n)));
        }
    }

    fn maps_at_every_misalignment(device) {
        let (a, b) = (random::<u32>(3000, 1), random::<u32>(3000, 2));
        let expected: Vec<_> = zip(&a, &b).map(|(a, b)| a.wrapping_sub(*b)).collect();
        for skews in 0..64 {
            let (a, b) = (skewed(device, &a, skews % 4), skewed(device, &b, skews / 4 % 4));
            let (a, b) = (a.slice(skews % 4..)?, b.slice(skews / 4 % 4..)?);
            assert_writes(device, (skews / 16, 3000), &expected, |output| differences(&a, &b).write_to(output));
        }
    }

    fn float_arithmetic_in_place_has_the_hosts_bits(device) {
        let floats = |seed| random::<i32>(5000, seed).into_iter().map(|bits| bits as f32 / 77.0).collect::<Vec<_>>();
        let (x, y) = (floats(1), floats(2));
        let mut output = upload(device, &y);
        saxpy(0.3, &upload(device, &x), &mut output).run()?;
        assert_holds(&output, &zip(x, y).map(|(x, y)| 0.3 * x + y).collect::<Vec<_>>());
    }

    fn strided_outputs_skip_what_lies_between(device) {
        let items = random::<u32>(4000, 1);
        for (start, step) in [(0, 1), (2, 3), (3999, usize::MAX), (4000, 1), (usize::MAX, 2)] {
            let (mut output, mut expected) = (upload(device, &items), items.clone());
            negate_every(&mut output, start, step).run()?;
            expected.iter_mut().skip(start).step_by(step).for_each(|item| *item = !*item);
            assert_holds(&output, &expected);
        }
        assert_refused(negate_every(&mut upload(device, &items), 0, 0).run(), Cause::ZeroStep, 0);
    }

    fn tuples_go_to_several_outputs(device) {
        let items = random::<u32>(5001, 1);
        let column = |of: fn(u32) -> u64| items.iter().map(|&item| of(item)).collect::<Vec<_>>();
        let (low, high, flags) = split_bytes(&upload(device, &items)).collect()?;
        assert_holds(&low, &items.iter().map(|&item| item as u8).collect::<Vec<_>>());
        assert_holds(&high, &items.iter().map(|&item| (item >> 16) as u16).collect::<Vec<_>>());
        assert_holds(&flags, &items.iter().map(|&item| item % 3 == 0).collect::<Vec<_>>());

        let (mut bytes, mut wide) = (DeviceVec::zeroed(device, 5001)?, DeviceVec::zeroed(device, 10_002)?);
        split_into(&upload(device, &items), &mut bytes, &mut wide).run()?;
        assert_holds(&bytes, &low.to_vec()?);
        assert_holds(&wide, &column(|item| u64::from(item) << 8).into_iter().flat_map(|item| [0, item]).collect::<Vec<_>>());
        assert_refused(split_into(&upload(device, &items), &mut bytes, &mut wide.slice_mut(..10)?).run(), Cause::UnequalLengths, 5);
    }

    fn views_compose(device) {
        for len in few_lens::<u32>() {
            let (a, b) = (random::<u32>(len, 1), random::<u32>(len, 2));
            let expected: Vec<_> = a.iter().rev().chain(&[7; 3]).chain(b.iter().skip(1).step_by(3)).copied().collect();
            let (positions, items) = rearranged(&upload(device, &a), &upload(device, &b)).collect()?;
            assert_holds(&positions, &Vec::from_iter(0..expected.len()));
            assert_holds(&items, &expected);
        }
    }

    fn closures_can_compare_arrays(device) {
        let (a, mut b) = (random::<[u8; 40]>(3, 1), random::<[u8; 40]>(3, 1));
        b[1][39] ^= 1;
        assert_holds(&*equal_arrays(&upload(device, &a), &upload(device, &b)).collect()?, &[true, false, true]);
    }
}
