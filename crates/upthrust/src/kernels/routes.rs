//! The pipeline behind every move that has a condition or a direction.

use bytemuck::{Pod, Zeroable};
use upthrust::internal::{Divisor, Format, Integers, Scatter, in_parts};
use upthrust::prelude::*;

/// Where the item of a position is read, and where it is written.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Route(u32);

impl Route {
    /// From the index at that position, to the position.
    pub const GATHER: Self = Self(0);
    /// From the position, to the index there.
    pub const SCATTER: Self = Self(1);
    /// From the only value, to the position.
    pub const FILL: Self = Self(2);
    /// From the same distance from the end, to the position.
    pub const REVERSE: Self = Self(3);
}

/// Moves the items whose flag is set or, with an empty mask, all of them.
#[pipeline(U = [u8, u16, u32, u64, u128])]
pub fn route<U: Item>(
    values: Slice<U>,
    parts: Divisor,
    route: Route,
    indices: Slice<u8>,
    format: Format,
    mask: Slice<bool>,
    output: SliceMut<U>,
) -> impl Store {
    let (sources, places) = (parts.divide(values.len()).0, parts.divide(output.len()).0);
    let indices = Integers::new(indices, format);
    let moves = counting(0..if route == Route::SCATTER { sources } else { places }).try_map(move |position| {
        if mask.get(position) == Some(false) {
            return Ok(None);
        }
        let index = indices.get(position).unwrap_or(usize::MAX);
        let (from, to) = match route {
            Route::GATHER => (index, position),
            Route::SCATTER => (position, index),
            Route::FILL => (0, position),
            _ => (places - 1 - position, position),
        };
        if from < sources && to < places { Ok(Some((from, to))) } else { Err(Cause::OutOfRange) }
    });
    let of_unit = move |(from, to), part| Some((to * parts.get() + part, values.get(from * parts.get() + part)?));
    let moves = in_parts(moves, parts, move |ends, part| of_unit(ends?, part)).filter_map(|unit| unit);
    // SAFETY: only a scatter can write to a place twice.
    unsafe { Scatter::new(moves, output, route != Route::SCATTER) }
}
