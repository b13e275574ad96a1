//! One table of all the algorithms, and the properties that each of them must have. Their results are checked against
//! oracles elsewhere; here the CPU's results stand for those.

mod answer;
mod arguments;
mod contracts;
mod operations;
mod shortage;
mod stress;

use answer::{Answer, Parts};
use arguments::{Arguments, Memory, Shape};
use operations::{Kind, Operation, operations};
use upthrust::{Device, Result};

use crate::support::*;

/// Enough items for a sort to take sweeps, also of one row.
const LONG: usize = 6700;

/// Runs an operation on fresh arguments, and downloads all that it returned or could have changed.
fn observe(memory: &mut Memory, operation: &Operation) -> Result<Parts> {
    memory.restore()?;
    let answer = (operation.run)(&mut memory.arguments()?)?;
    let parts = answer.parts();
    assert!(parts.iter().all(Result::is_ok) || answer.parts() == parts, "{operation} reports its error only once");
    Ok([parts, memory.writable_parts()].concat())
}

/// What each operation gives on the CPU. None may fail.
fn expected_of(shape: Shape) -> Result<Vec<Parts>> {
    let mut memory = Memory::new(&Device::cpu(), shape)?;
    let sound = |operation: &Operation| match observe(&mut memory, operation) {
        Ok(parts) if parts.iter().all(Result::is_ok) => parts,
        other => {
            panic!("{operation} failed on {shape:?}: {:?}", other.map(|parts| parts.into_iter().find_map(Result::err)))
        }
    };
    Ok(operations().iter().map(sound).collect())
}

#[track_caller]
fn assert_parts(actual: &Parts, expected: &Parts, context: std::fmt::Arguments) {
    assert_eq!(actual.len(), expected.len(), "{context}");
    if let Some(part) = std::iter::zip(actual, expected).position(|(actual, expected)| actual != expected) {
        let [actual, expected] = [actual, expected].map(|parts| parts[part].as_ref().map(Vec::len));
        panic!("{context}: part {part} differs; its bytes number {actual:?}, and should be {expected:?}");
    }
}
