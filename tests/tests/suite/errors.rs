//! Faults found on the device.

use upthrust::{Cause, DeviceVec, Error, Jagged, Sum};
use upthrust_tests::pipelines::*;

use crate::support::*;

on_every_device! {
    fn every_sink_names_the_lowest_bad_position(device) {
        let table = upload(device, &random::<u32>(10, 1));
        for lowest in [0, 4099, 39_999] {
            let indices: Vec<i32> = (0..40_000).map(|at| if at == lowest || at > lowest && at % 7 == 0 { 10 - at } else { at % 10 }).collect();
            let (indices, lowest) = (upload(device, &indices), lowest as usize);
            assert_refused(looked_up(&indices, &table).collect()?.to_vec(), Cause::OutOfRange, lowest);
            assert_refused(running_lookups(&indices, &table).collect()?.get(0), Cause::OutOfRange, lowest);
            assert_refused(total_of_lookups(&indices, &table).get(), Cause::OutOfRange, lowest);
            assert_refused(odd_lookups(&indices, &table).collect(), Cause::OutOfRange, lowest);
            assert_refused(expanded_lookups(&indices, &table).collect(), Cause::OutOfRange, lowest);

            let (mut slots, values) = (upload(device, &[[0u8; 3]; 10]), DeviceVec::zeroed(device, 40_000)?);
            assert_refused(slots.gather(&indices)?.verify(), Cause::OutOfRange, lowest);
            slots.scatter(&indices, &values)?;
            assert_refused(slots.verify(), Cause::OutOfRange, lowest);
            let mut totals = table.clone();
            totals.scatter_reduce(&indices, &*DeviceVec::zeroed(device, 40_000)?, Sum)?;
            assert_refused(totals.verify(), Cause::OutOfRange, lowest);
        }
    }

    fn sound_lookups_pass_through_every_sink(device) {
        let (table, picks) = (random::<u32>(10, 1), random_below(10, 20_000, 2));
        let found: Vec<u32> = picks.iter().map(|&pick| table[pick as usize]).collect();
        let (table, indices) = (upload(device, &table), upload(device, bytemuck::cast_slice(&picks)));
        let sums = running(found.iter().copied(), u32::wrapping_add);
        assert_holds(&*running_lookups(&indices, &table).collect()?, &sums);
        assert_eq!(total_of_lookups(&indices, &table).get()?, sums.last().copied());
        assert_holds(&*expanded_lookups(&indices, &table).collect()?, &found.iter().flat_map(|&item| [item; 2]).collect::<Vec<_>>());
        assert_holds(&*odd_lookups(&indices, &table).collect()?, &found.into_iter().filter(|item| item % 2 == 1).collect::<Vec<_>>());
    }

    fn a_fault_follows_what_is_derived_and_nothing_else(device) {
        let table = upload(device, &[7u32, 1]);
        let sound = table.gather(&upload(device, &[1, 1, 1]))?;
        // A fault leaves items unwritten, and initcheck reports a clone of those, so these two start out written.
        let (mut spoilt, mut skipped) = (sound.clone(), sound.clone());
        table.gather_into(&upload(device, &[0, 0, 2]), &mut spoilt)?;
        // Run on the spoilt items, this closure would panic.
        refuses_seven(&differences(&spoilt, &sound).collect()?.inclusive_scan(Sum)?).write_to(&mut skipped)?;
        let mut derived = skipped.clone();
        derived.push(1)?;
        let product = Jagged::from_lengths(spoilt.clone(), &upload(device, &[3]))?.cartesian_concat(&Jagged::from_rows(device, [[1]])?)?;

        assert_holds(&sound, &[1, 1, 1]);
        assert_holds(&table, &[7, 1]);
        device.synchronize()?;
        assert_refused(derived.reduce(Sum), Cause::OutOfRange, 2);
        assert_refused(derived.to_vec(), Cause::OutOfRange, 2);
        assert_refused(product.to_rows(), Cause::OutOfRange, 2);
        assert_refused(refuses_seven(&spoilt).collect()?.to_vec(), Cause::OutOfRange, 2);

        derived.slice_mut(1..)?.fill(0)?;
        assert_refused(derived.verify(), Cause::OutOfRange, 2);
        derived.fill(4)?;
        assert_holds(&derived, &[4; 4]);
    }

    fn unequal_lengths_write_nothing(device) {
        let (long, short) = (upload(device, &[1, 2, 3]), upload(device, &[1, 2]));
        assert_writes(device, (0, 3), &[], |output| {
            assert_refused(differences(&long, &short).write_to(output), Cause::UnequalLengths, 2);
            assert_refused(short.inclusive_scan_into(Sum, output), Cause::UnequalLengths, 2);
            Ok(())
        });
    }

    fn the_body_cannot_read_items(device) {
        let error = reads_in_its_body(&upload(device, &[1])).collect().unwrap_err();
        assert!(matches!(error, Error::ReadOutsideClosure { pipeline: "reads_in_its_body", .. }), "{error}");
    }
}
