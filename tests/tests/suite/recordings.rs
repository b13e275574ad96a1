//! Chains of calls that are recorded and replayed.

use upthrust::{Cause, DeviceVec, Error, Jagged, Offsets, Sum, WrappingSum};

use crate::support::*;

on_every_device! {
    fn a_replay_gives_what_the_calls_would(device) {
        for len in [0, 100, 40_001] {
            let (mut input, mut kept) = (DeviceVec::<u32>::zeroed(device, len)?, DeviceVec::zeroed(device, len)?);
            let (mut recording, (count, mut sorted)) = device.record(|| {
                let sums = input.inclusive_scan(WrappingSum)?.to_device_vec()?;
                Ok((sums.compact_into(&sums.flags_in(1 << 31..)?, &mut kept)?, sums.sorted()?))
            })?;
            let mut counts = Vec::new();
            for seed in 1..3 {
                let items = random(len, seed);
                input.copy_from_slice(&items)?;
                // It would take over any scratch that the recording had let go.
                let bystander = DeviceVec::filled(device, 7u32, len)?;
                let before = device.counters();
                recording.replay((&input, &mut kept, &mut sorted))?;
                let after = device.counters();
                assert_eq!((after.launches - 1, after.waits, after.allocations), (before.launches, before.waits, before.allocations));

                let mut sums = running(items, u32::wrapping_add);
                let expected = Vec::from_iter(sums.iter().copied().filter(|&sum| sum >= 1 << 31));
                assert_holds(&*kept.slice(..expected.len())?, &expected);
                sums.sort_unstable();
                assert_holds(&sorted, &sums);
                assert_holds(&bystander, &vec![7; len]);
                counts.push((recording.latest(&count)?, expected.len()));
            }
            counts.iter().for_each(|(count, expected)| assert_eq!(count.get(), Ok(*expected)));
            assert_eq!(count.get()?, 0);
        }
    }

    fn replays_carry_state_and_rows(device) {
        let rows = Jagged::from_rows(device, [vec![1, 2], vec![], vec![3]])?;
        let (mut state, mut sums, mut total) = (upload(device, &[1, 0, 0]), upload(device, &[0; 3]), upload(device, &[0]));
        let (mut recording, ()) = device.record(|| {
            state.inclusive_scan_in_place(Sum)?;
            rows.offsets().over(&state)?.reduce_rows_into(0, Sum, &mut sums)?;
            sums.sum_into(&mut total)
        })?;
        (0..3).try_for_each(|_| recording.replay(((&rows, &mut state), &mut sums, &mut total)))?;
        assert_eq!((state.to_vec()?, sums.to_vec()?, total.to_vec()?), (vec![1, 4, 10], vec![5, 0, 10], vec![15]));
    }

    fn bad_data_spoils_one_replay(device) {
        let (values, mut indices, mut output) = (upload(device, &[5, 6]), upload(device, &[1u32, 0]), upload(device, &[0, 0]));
        let (mut recording, ()) = device.record(|| values.gather(&indices)?.inclusive_scan_into(Sum, &mut output))?;
        indices.copy_from_slice(&[0, 2])?;
        recording.replay((&values, &indices, &mut output))?;
        let derived = output.reversed()?;
        indices.copy_from_slice(&[0, 0])?;
        recording.replay((&values, &indices, &mut output))?;
        assert_refused(derived.to_vec(), Cause::OutOfRange, 1);
        assert_holds(&output, &[5, 10]);

        upload(device, &[0u32]).gather_into(&upload(device, &[9, 0]), &mut indices)?;
        assert_refused(recording.replay((&values, &indices, &mut output)), Cause::OutOfRange, 0);
        assert_refused(device.record(|| values.gather(&indices)), Cause::OutOfRange, 0);
    }

    fn a_replay_needs_its_memory_lent(device) {
        let (input, mut output) = (upload(device, &[1usize, 2]), upload(device, &[0, 0]));
        let (mut recording, ()) = device.record(|| input.inclusive_scan_into(Sum, &mut output))?;
        assert_eq!(recording.replay(&mut output), Err(Error::NotLent));
        assert_eq!(recording.replay((&input, &output)), Err(Error::NotLent));
        assert_eq!(recording.replay((&input, &mut output.slice_mut(1..)?)), Err(Error::NotLent));
        drop(input);
        output.fill(0)?;
        recording.replay(&mut output)?;
        assert_holds(&output, &[1, 3]);
        assert_eq!(recording.replay(&Offsets::new(output)?), Err(Error::NotLent));
    }

    fn what_needs_the_host_is_not_recorded(device) {
        let (items, mut sums) = (upload(device, &[1usize, 2]), upload(device, &[0, 0]));
        let refusal = |calls: &mut dyn FnMut() -> upthrust::Result<()>| device.record(calls).err();
        assert_eq!(refusal(&mut || items.sum().map(drop)), Some(Error::NotRecordable));
        assert_eq!(refusal(&mut || items.expand(&items).map(drop)), Some(Error::NotRecordable));
        assert_eq!(refusal(&mut || sums.copy_from_slice(&[3, 4])), Some(Error::NotRecordable));
        assert_eq!(refusal(&mut || device.record(|| Ok(())).map(drop)), Some(Error::NotRecordable));
        let mut checked_elsewhere = || {
            let sums = items.inclusive_scan(Sum)?;
            std::thread::spawn(|| Offsets::new(sums)).join().unwrap().map(drop)
        };
        assert_eq!(refusal(&mut checked_elsewhere), Some(Error::NotRecordable));
        assert_eq!(refusal(&mut || items.inclusive_scan_into(Sum, &mut sums)), None);
    }

    fn unread_counts_do_not_pile_up(device) {
        let (items, all) = (upload(device, &[1, 2]), upload(device, &[true; 2]));
        let mut output = upload(device, &[0]);
        items.compact_into(&all, &mut output)?;
        let (few, before) = (upload(device, &[true, false]), device.counters());
        (0..if is_slow(device) { 100 } else { 5000 }).try_for_each(|_| items.compact_into(&few, &mut output).map(drop))?;
        let after = device.counters();
        assert_eq!((after.waits, after.allocations), (before.waits, before.allocations));
        assert_refused(output.to_vec(), Cause::OutputTooSmall, 1);
    }

    fn a_total_can_stay_on_the_device(device) {
        let (items, mut total) = (random::<u16>(9000, 1), upload(device, &[9u16]));
        let (on_device, waits) = (upload(device, &items), device.counters().waits);
        on_device.wrapping_sum_into(&mut total)?;
        assert_eq!(device.counters().waits, waits);
        assert_holds(&total, &[items.into_iter().fold(0, u16::wrapping_add)]);
        on_device.slice(..0)?.sum_into(&mut total)?;
        assert_holds(&total, &[0]);
        assert_refused(total.sum_into(&mut on_device.clone()), Cause::UnequalLengths, 1);
    }
}
