//! A failed call loses only what it was writing, and its error is never lost.

use upthrust::{Cause, Device, DeviceSlice, DeviceVec, Error, Jagged, Max, Result};
use upthrust_tests::pipelines::shares::*;
use upthrust_tests::pipelines::*;

use crate::support::*;

/// Writes over the output by a gather whose last index is out of range.
fn fail_to_write(output: &mut DeviceSlice<u32>) -> Result<()> {
    let (device, mut indices) = (output.device().clone(), vec![0u32; output.len()]);
    indices[output.len() - 1] = 9;
    upload(&device, &[5]).gather_into(&upload(&device, &indices), output)
}

fn after_a_bad_scatter(device: &Device) -> Result<DeviceVec<u32>> {
    let mut target = upload(device, &[10, 20, 30]);
    target.scatter(&upload(device, &[0, 3]), &upload(device, &[1, 2]))?;
    Ok(target)
}

#[track_caller]
fn assert_panicked<T>(result: Result<T>) {
    let error = result.err().expect("it must fail");
    assert!(error.panic_place().is_some_and(|(file, _)| file.ends_with(".rs")), "{error}");
}

on_every_device! {
    fn a_panic_spoils_what_its_call_was_writing(device) {
        let mut counts = upload(device, &[7, 10, 20, 0, 40, 8]);
        assert_panicked(shares_of_a_thousand(&mut counts.slice_mut(1..5)?).run().and_then(|count| count.get()));
        assert_panicked(counts.to_vec());
        assert_panicked(counts.get(1));
        assert_panicked(counts.reduce(Max));
        assert_panicked(counts.try_clone()?.to_vec());
        counts.reserve(100)?;
        assert_panicked(counts.reversed().and_then(|reversed| reversed.to_vec()));
        assert_eq!((counts.get(0)?, counts.get(5)?), (7, 8));
        counts.slice_mut(1..5)?.fill(1)?;
        assert_holds(&counts, &[7, 1, 1, 1, 1, 8]);

        let mut output = upload(device, &[0; 3]);
        assert_panicked(refuses_seven(&upload(device, &[1, 7, 2])).write_to(&mut output).and_then(|count| count.get()));
        assert_panicked(output.to_vec());
    }

    fn a_panic_before_a_scatter_writes_spoils_nothing(device) {
        let (indices, mut output) = (upload(device, &[1, 0]), upload(device, &[3, 4]));
        assert_panicked(scatter_shares(&indices, &upload(device, &[5, 0]), &mut output).run().and_then(|count| count.get()));
        assert_holds(&output, &[3, 4]);
    }

    fn a_panic_in_a_replay_spoils_what_the_recording_writes(device) {
        let (mut counts, mut greatest) = (upload(device, &[10, 20]), upload(device, &[0, 0]));
        let (mut recording, count) = device.record(|| {
            let count = shares_of_a_thousand(&mut counts).run()?;
            counts.inclusive_scan_into(Max, &mut greatest).map(|()| count)
        })?;
        counts.copy_from_slice(&[4, 0])?;
        assert_panicked(recording.replay((&mut counts, &mut greatest)).and_then(|()| greatest.verify()));
        assert_panicked(counts.to_vec());
        assert_panicked(greatest.to_vec());
        assert_panicked(recording.latest(&count).and_then(|count| count.get()));
        counts.copy_from_slice(&[4, 2])?;
        recording.replay((&mut counts, &mut greatest))?;
        assert_holds(&greatest, &[250, 500]);
        assert_eq!(recording.latest(&count)?.get()?, 2);
    }

    fn a_bad_scatter_is_reported_once_by_any_wait_and_leaves_the_old_items(device) {
        type Wait = fn(&DeviceVec<u32>) -> Result<()>;
        let waits: [Wait; 6] = [
            |target| target.to_vec().map(drop),
            |target| target.slice(2..)?.verify(),
            |target| target.reduce(Max).map(drop),
            |target| target.try_clone()?.verify(),
            |target| target.reversed()?.inclusive_scan(Max)?.sorted()?.verify(),
            |target| target.expand(target).map(drop),
        ];
        for wait in waits {
            let target = after_a_bad_scatter(device)?;
            assert!(format!("{target:?}").contains("out of range"));
            assert_refused(wait(&target), Cause::OutOfRange, 1);
            assert_eq!(wait(&target), Ok(()));
            assert_holds(&target, &[10, 20, 30]);
        }
    }

    fn what_was_derived_before_the_error_was_taken_keeps_it(device) {
        let (target, mut output) = (after_a_bad_scatter(device)?, upload(device, &[1, 2, 3]));
        target.inclusive_scan_into(Max, &mut output)?;
        let rows = Jagged::from_lengths(target.clone(), &upload(device, &[1, 2]))?;
        let derived = [target.clone(), target.reversed()?, output, rows.concat_within_rows(&rows)?.into_parts().0];
        assert_refused(target.verify(), Cause::OutOfRange, 1);
        for spoilt in derived.iter().chain(&derived) {
            assert_refused(spoilt.to_vec(), Cause::OutOfRange, 1);
        }
        assert_holds(&target, &[10, 20, 30]);
    }

    fn scatters_after_a_bad_one_are_skipped_however_many(device) {
        for (before, after) in [(0, 1), (3, 5), (70, 70)] {
            let mut target = upload(device, &[10, 20, 30]);
            let mut put = |index: u32, value: u32| target.scatter(&upload(device, &[index]), &upload(device, &[value]));
            (0..before).try_for_each(|_| put(0, 11))?;
            put(3, 0)?;
            (0..after).try_for_each(|_| put(1, 21))?;
            assert_refused(target.verify(), Cause::OutOfRange, 0);
            assert_holds(&target, &[10 + before.min(1), 20, 30]);
        }
    }

    fn a_scatter_does_not_mend_spoilt_items_or_hide_that_it_was_skipped(device) {
        let (mut spoilt, index) = (upload(device, &[0, 0]), upload(device, &[0u32]));
        fail_to_write(&mut spoilt)?;
        spoilt.scatter(&index, &index)?;
        (0..3).for_each(|_| assert_refused(spoilt.verify(), Cause::OutOfRange, 1));

        let mut target = upload(device, &[10, 20]);
        target.scatter(&spoilt, &upload(device, &[1, 2]))?;
        assert_refused(spoilt.verify(), Cause::OutOfRange, 1);
        assert_refused(target.verify(), Cause::OutOfRange, 1);
        assert_holds(&target, &[10, 20]);
    }

    fn one_error_does_not_stand_in_for_another(device) {
        let (target, mut other) = (after_a_bad_scatter(device)?, upload(device, &[0; 3]));
        fail_to_write(&mut other.slice_mut(..1)?)?;
        assert_refused(differences(&target, &other).collect()?.verify(), Cause::OutOfRange, 0);
        assert_refused(target.verify(), Cause::OutOfRange, 1);
        assert_holds(&target, &[10, 20, 30]);
    }

    fn a_failed_append_can_be_truncated_away(device) {
        let (mut items, mut tail) = (upload(device, &[1, 2]), upload(device, &[0; 3]));
        fail_to_write(&mut tail)?;
        items.extend_from_device(&tail)?;
        items.reserve(50)?;
        items.truncate(2);
        assert_refused(items.to_vec(), Cause::OutOfRange, 2);
        assert_holds(&items, &[1, 2]);
        items.push(3)?;
        assert_holds(&items.inclusive_scan(Max)?, &[1, 2, 3]);
    }

    fn many_writes_with_no_wait_cost_little_and_keep_the_place_of_a_failure(device) {
        let len = if is_slow(device) { 200 } else { 4000 };
        let (table, picks) = (upload(device, &[5u32]), [0u32, 9].map(|index| upload(device, &[index])));
        let (mut written, mut appended) = (DeviceVec::zeroed(device, len)?, DeviceVec::with_capacity(device, len)?);
        let before = device.counters();
        for at in 0..len {
            let pick = &picks[usize::from(at == 77)];
            table.gather_into(pick, &mut written.slice_mut(at..=at)?)?;
            appended.extend_from_device(&*table.gather(pick)?)?;
        }
        let after = device.counters();
        assert_eq!(after.waits, before.waits);
        assert!(after.launches - before.launches < (2 * len + len / 10) as u64);
        assert!(after.allocations - before.allocations < 5, "statuses have piled up");
        for items in [&mut written, &mut appended] {
            let waits = device.counters().waits;
            assert_refused(items.slice(..1)?.verify(), Cause::OutOfRange, 0);
            assert_holds(&*items.slice(..77)?, &[5; 77]);
            assert_holds(&*items.slice(78..)?, &vec![5; len - 78]);
            assert!(device.counters().waits - waits < 50);
            assert_refused(items.get(77), Cause::OutOfRange, 0);
            items.set(77, 5)?;
            assert_holds(items, &vec![5; len]);
        }
    }

    fn a_sort_that_runs_out_of_memory_has_written_nothing(device) {
        let items = upload(device, &Vec::from_iter((0..30_000u32).rev()));
        let mut output = DeviceVec::zeroed(device, 30_000)?;
        device.set_memory_cap(Some(usize::MAX));
        for first in 0.. {
            match device.with_shortage(first..usize::MAX, || merging::sorted(&items, !0).write_to(&mut output)).0 {
                Ok(_) => break,
                Err(error) => assert!(matches!(error, Error::OutOfMemory { .. }), "{error}"),
            }
            assert_holds(&output, &[0; 30_000]);
        }
        assert_holds(&output, &Vec::from_iter(0..30_000));
    }

    fn input_that_the_host_has_no_room_for_is_an_error(device) {
        let lacks_room = |result: Result<()>| matches!(result, Err(Error::OutOfMemory { on_host: true, .. }));
        assert!(lacks_room(DeviceVec::new(device).extend(0..1u64 << 59)));
        assert!(lacks_room(Jagged::from_rows(device, (0..1u64 << 59).map(|row| [row])).map(drop)));
    }
}
