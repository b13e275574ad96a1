//! `DeviceVec` and its slices.

use proptest::prelude::*;
use upthrust::{Cause, Device, DeviceVec, Result};

use crate::support::*;

fn fills<T: Plain>(device: &Device) -> Result<()> {
    let value = random::<T>(1, 1)[0];
    for (skew, len) in few_lens::<T>().into_iter().enumerate() {
        assert_writes(device, (skew, len), &vec![value; len], |output| output.fill(value));
    }
    assert_holds(&*DeviceVec::zeroed(device, 9)?, &[T::zeroed(); 9]);
    Ok(())
}

on_every_device! {
    fn behaves_as_a_vec_does(device) {
        for_all(prop::collection::vec((0..10u8, 0..40usize, any::<u16>()), 0..24), |steps| {
            let (mut ours, mut model) = (DeviceVec::new(device), Vec::new());
            for (operation, size, value) in steps {
                match operation {
                    0 => (ours.push(value)?, model.push(value)).0,
                    1 => assert_eq!(ours.pop()?, model.pop()),
                    2 => (ours.resize(size, value)?, model.resize(size, value)).0,
                    3 => (ours.truncate(size), model.truncate(size)).0,
                    4 => (ours.extend(random(size, 1))?, model.extend(random::<u16>(size, 1))).0,
                    5 => (ours.extend_from_device(&ours.clone())?, model.extend_from_within(..)).0,
                    6 => (ours.reserve(size)?, assert!(ours.capacity() >= model.len() + size)).0,
                    7 => (ours.shrink_to_fit()?, assert_eq!(ours.capacity(), model.len())).0,
                    8 if size < model.len() => (ours.set(size, value)?, model[size] = value).0,
                    _ => assert_eq!(ours.get(size).ok(), model.get(size).copied()),
                }
                assert_holds(&ours, &model);
            }
            Ok(())
        });
    }

    fn fills_items_of_any_size(device) {
        for_each_item_size!(fills(device));
        assert_holds(&*DeviceVec::filled(device, true, 3)?, &[true; 3]);
    }

    fn sequences_step_and_wrap(device) {
        assert_holds(&*DeviceVec::sequence(device, 249u8, 3, 3)?, &[249, 252, 255]);
        assert_holds(&*DeviceVec::sequence(device, 1i16, -2, 3)?, &[1, -1, -3]);
        assert_holds(&*DeviceVec::sequence(device, 0usize, 1, 5000)?, &Vec::from_iter(0..5000));
        assert_holds(&*DeviceVec::sequence(device, 0.3f32, 0.1, 999)?, &Vec::from_iter((0..999).map(|n| 0.3 + 0.1 * n as f32)));
        assert_holds(&*DeviceVec::sequence(device, 1.0f64, -0.5, 3)?, &[1.0, 0.5, 0.0]);
    }

    fn slices_are_views(device) {
        let mut numbers = upload(device, &[1, 2, 3, 4, 5, 6]);
        let (mut front, mut back) = numbers.split_at_mut(2)?;
        back.slice_mut(1..=2)?.copy_from(&front)?;
        front.copy_from_slice(&[8, 9])?;
        assert_holds(&numbers, &[8, 9, 3, 1, 2, 6]);
        let mut host = [0; 2];
        numbers.split_at(4)?.1.copy_to_slice(&mut host)?;
        assert_eq!(host, [2, 6]);
        assert_refused(numbers.slice(4..9), Cause::OutOfRange, 6);
        assert_refused(numbers.get(usize::MAX), Cause::OutOfRange, usize::MAX);
        assert_refused(numbers.copy_from_slice(&[1]), Cause::UnequalLengths, 1);
    }

    fn a_clone_is_a_copy(device) {
        let original = upload(device, &[1.5, 2.5]);
        let mut copy = original.clone();
        copy.set(0, 9.0)?;
        assert_eq!(format!("{original:?} {copy:?}"), "[1.5, 2.5] [9.0, 2.5]");
        assert!(format!("{:?}", DeviceVec::<u8>::zeroed(device, 100)?).ends_with("0, and 68 more]"));
    }

    fn empty_vectors_allocate_nothing(device) {
        let empty = upload::<u32>(device, &[]);
        assert_holds(&empty.clone(), &[]);
        assert_holds(&*DeviceVec::<u32>::zeroed(device, 0)?, &[]);
        assert_eq!(device.counters().allocations, 0);
    }
}
