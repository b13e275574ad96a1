//! Running out of memory, at each allocation of each operation.

use std::iter::zip;

use upthrust::Error;

use super::*;

/// Refuses each request in turn, and the `span - 1` after it.
fn check(device: &Device, shape: Shape, span: usize) -> Result<()> {
    let mut memory = Memory::new(device, shape)?;
    let untouched = memory.writable_parts();
    // Under a cap, a shortage can refuse statuses and scratch too, and they are counted.
    device.set_memory_cap(Some(usize::MAX));
    let mut refusals = 0;
    for (operation, expected) in zip(operations(), expected_of(shape)?) {
        for first in 0.. {
            memory.restore()?;
            let (held, mut arguments) = (device.counters().bytes_in_use, memory.arguments()?);
            let (result, requests) = device.with_shortage(first..first + span, || (operation.run)(&mut arguments));
            drop(arguments);
            let context = format_args!("{operation}, refused from request {first} on");
            match result {
                // It has had all that it asked for, or has made do with less.
                Ok(answer) => assert_parts(&[answer.parts(), memory.writable_parts()].concat(), &expected, context),
                Err(error) => {
                    assert!(matches!(error, Error::OutOfMemory { .. }) && requests > first, "{context}: {error}");
                    assert_eq!(device.counters().bytes_in_use, held, "{context}");
                    assert_parts(&memory.writable_parts(), &untouched, context);
                    refusals += 1;
                }
            }
            if requests <= first {
                break;
            }
        }
    }
    assert!(refusals > operations().len());
    memory.assert_inputs_intact();
    drop(memory);
    assert_eq!(device.counters().bytes_in_use, 0);
    device.set_memory_cap(None);
    Ok(())
}

on_every_device! {
    fn an_operation_that_runs_out_of_memory_changes_and_leaks_nothing(device) {
        check(device, Shape { len: LONG, seed: 1, skew: 0 }, 1 << 20)?;
    }

    fn one_refusal_is_an_error_or_makes_no_difference(device) {
        check(device, Shape { len: if is_slow(device) { 70 } else { LONG }, seed: 2, skew: 1 }, 1)?;
    }
}
