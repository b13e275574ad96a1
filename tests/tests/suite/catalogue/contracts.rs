//! What holds for every operation alike.

use std::iter::zip;

use upthrust::{Cause, Error};

use super::*;

fn check_skews(device: &Device, len: usize, skews: impl IntoIterator<Item = usize>) -> Result<()> {
    let expected = expected_of(Shape { len, seed: 1, skew: 0 })?;
    for shape in skews.into_iter().map(|skew| Shape { len, seed: 1, skew }) {
        let mut memory = Memory::new(device, shape)?;
        for (operation, expected) in zip(operations(), &expected) {
            assert_parts(&observe(&mut memory, operation)?, expected, format_args!("{operation} on {shape:?}"));
        }
        memory.assert_inputs_intact();
    }
    Ok(())
}

const SMALL: Shape = Shape { len: 90, seed: 1, skew: 0 };

/// What each operation gives once one column has been changed.
fn with_column(
    device: &Device,
    column: usize,
    change: impl Fn(&mut dyn arguments::AnyColumn) -> Result<()>,
    is_wanted: impl Fn(usize) -> bool,
) -> Result<Vec<(usize, Result<Parts>)>> {
    let mut memory = Memory::new(device, SMALL)?;
    change(memory.columns()[column])?;
    let wanted = operations().iter().enumerate().filter(|&(number, _)| is_wanted(number));
    Ok(wanted.map(|(number, operation)| (number, observe(&mut memory, operation))).collect())
}

/// For each column and operation, the parts that depend on that column's items, but for the column itself.
fn dependent_parts() -> Result<Vec<Vec<Vec<usize>>>> {
    let expected = expected_of(SMALL)?;
    let of_column = |column: usize| {
        let zeroed = with_column(&Device::cpu(), column, |column| column.set_to_zero(), |_| true)?;
        let differing = |((_, zeroed), expected): ((_, Result<Parts>), &Parts)| {
            // The columns are followed by two vectors.
            let own =
                (column >= Memory::READ_COLUMNS).then(|| expected.len() + column - 2 - Memory::COLUMN_NAMES.len());
            let zeroed = zeroed?;
            Ok((0..expected.len()).filter(|&part| Some(part) != own && zeroed[part] != expected[part]).collect())
        };
        zip(zeroed, &expected).map(differing).collect()
    };
    let parts: Vec<Vec<Vec<_>>> = (0..Memory::COLUMN_NAMES.len()).map(of_column).collect::<Result<_>>()?;
    assert!(parts.iter().flatten().filter(|parts| !parts.is_empty()).count() > operations().len());
    Ok(parts)
}

on_every_device! {
    fn empty_and_single_items_are_ordinary(device) {
        check_skews(device, 0, [0, 1])?;
        check_skews(device, 1, [0])?;
    }

    fn misaligned_slices_and_sliced_rows_are_ordinary(device) {
        match device.name() {
            _ if is_slow(device) => check_skews(device, 2 * LONG, [3])?,
            "CPU" => check_skews(device, 100_000, [3])?,
            _ => check_skews(device, 100_000, [0, 1, 2, 3, 4, 7, 8, 15])?,
        }
    }

    fn nothing_waits_or_transfers_without_need_and_a_steady_loop_allocates_nothing(device) {
        let len = if is_slow(device) { 1200 } else { LONG };
        let mut memory = Memory::new(device, Shape { len, seed: 1, skew: 0 })?;
        for operation in operations() {
            let mut cost = || -> Result<_> {
                memory.restore()?;
                let (mut arguments, before) = (memory.arguments()?, device.counters());
                (operation.run)(&mut arguments).map(|_| (before, device.counters()))
            };
            let (before, after) = cost().and(cost()).and(cost())?;
            assert_eq!(after.allocations, before.allocations, "{operation} allocates");
            assert!(operation.kind != Kind::Queues || after.waits == before.waits, "{operation} waits");
            let moved = after.uploaded_bytes - before.uploaded_bytes + after.downloaded_bytes - before.downloaded_bytes;
            // A wait brings a status of 24 bytes, or one value. Edges and values to fill with go up.
            let allowed = 24 * (after.waits - before.waits) + 16;
            assert!(operation.kind == Kind::Transfers || moved <= allowed.min(1000), "{operation} moves {moved} bytes");
        }
    }

    fn results_outlive_their_arguments_and_the_handle_of_their_device(device) {
        let shape = Shape { len: if is_slow(device) { 90 } else { 100_000 }, seed: 1, skew: 0 };
        let own_device = twin(device)?;
        let mut memory = Memory::new(&own_device, shape)?;
        let run = |operation: &Operation| memory.restore().and_then(|()| (operation.run)(&mut memory.arguments()?));
        let answers = operations().iter().map(run).collect::<Result<Vec<_>>>()?;
        drop(memory);
        // This takes over the arguments' memory.
        drop((Memory::new(&own_device, Shape { seed: 2, ..shape })?, own_device));
        for ((operation, answer), expected) in zip(operations(), answers).zip(expected_of(shape)?) {
            let parts = answer.parts();
            assert_parts(&parts, &expected[..parts.len()].to_vec(), format_args!("{operation}"));
        }
    }

    fn an_error_follows_an_argument_into_all_that_depends_on_it(device) {
        let is_the_fault = |error: &Error| error.bad_data() == Some((Cause::OutOfRange, 1));
        for (column, dependent) in dependent_parts()?.into_iter().enumerate() {
            let name = Memory::COLUMN_NAMES[column];
            for (number, seen) in with_column(device, column, |column| column.spoil(), |at| !dependent[at].is_empty())? {
                let has_followed = match &seen {
                    Ok(parts) => dependent[number].iter().all(|&part| parts[part].as_ref().is_err_and(is_the_fault)),
                    Err(error) => is_the_fault(error),
                };
                assert!(has_followed, "{} loses the error of `{name}`: {:?}", operations()[number], seen.err());
            }
        }
    }

    fn no_operation_mixes_devices(device) {
        let (dependent, other) = (dependent_parts()?, Device::cpu());
        let uses = |column: usize, number: usize| !dependent[column][number].is_empty();
        for (column, name) in Memory::COLUMN_NAMES.iter().enumerate() {
            let joins = |number| uses(column, number) && (0..dependent.len()).any(|at| at != column && uses(at, number));
            for (number, seen) in with_column(device, column, |column| column.move_to(&other), joins)? {
                assert_eq!(seen.err(), Some(Error::MixedDevices), "{} with `{name}` elsewhere", operations()[number]);
            }
        }
    }
}
