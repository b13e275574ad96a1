//! The memory that the host supplies for a pipeline's result: one column, or one for each member of a tuple.

use super::adaptors::Zip;
use super::output::SliceMut;
use super::steps::Mapping;
use crate::base::{Item, Value};
use crate::protocol::{MAX_COLUMNS, Sink, Step};

/// Marks an item that is stored as it is.
pub enum Whole {}
/// Marks a tuple. Without the markers the two kinds of impl would overlap, should tuples ever become `Pod`.
pub enum Tuple {}

/// A type that a pipeline can yield.
#[diagnostic::on_unimplemented(
    message = "a pipeline cannot yield `{Self}`",
    note = "results are `bool`, a `bytemuck::Pod` type, or a tuple of up to six of those"
)]
pub trait Columns<Marker>: Value {
    /// A sink in which position `first` is the start of the columns.
    ///
    /// # Safety
    /// The columns must have this type's items, and room for every position that is put.
    unsafe fn sink(columns: [*mut u8; MAX_COLUMNS], first: usize) -> impl Sink<Self>;
}

#[inline(always)]
unsafe fn column<'a, T: Item>(start: *mut u8, first: usize) -> SliceMut<'a, T> {
    // SAFETY: the promise of `Columns::sink`. A sink never asks for the length.
    unsafe { SliceMut::from_raw_parts(start.cast::<T>().wrapping_sub(first), 0) }
}

impl<T: Item> Columns<Whole> for T {
    #[inline(always)]
    unsafe fn sink(columns: [*mut u8; MAX_COLUMNS], first: usize) -> impl Sink<T> {
        // SAFETY: the caller's promise.
        unsafe { column(columns[0], first) }
    }
}

macro_rules! nest {
    ($($pair:ident)?; $last:expr) => { $last };
    ($($pair:ident)?; $head:expr, $($rest:expr),*) => { $($pair)?($head, nest!($($pair)?; $($rest),*)) };
}

macro_rules! tuples {
    ($(($($member:ident $index:tt),*))*) => {$(
        impl<$($member: Item),*> Columns<Tuple> for ($($member,)*) {
            #[inline(always)]
            unsafe fn sink(columns: [*mut u8; MAX_COLUMNS], first: usize) -> impl Sink<Self> {
                // SAFETY: the caller's promise.
                let zipped = unsafe { nest!(Zip; $(column::<$member>(columns[$index], first)),*) };
                // Zipped outputs take nested pairs.
                Mapping(|tuple: Self| nest!(; $(tuple.$index),*)).before(zipped)
            }
        }
    )*};
}

/// Gives a macro the members of each tuple that can be collected.
#[doc(hidden)]
#[macro_export]
macro_rules! for_each_tuple {
    ($implement:ident) => {
        $implement! {
            (A 0, B 1)
            (A 0, B 1, C 2)
            (A 0, B 1, C 2, D 3)
            (A 0, B 1, C 2, D 3, E 4)
            (A 0, B 1, C 2, D 3, E 4, F 5)
        }
    };
}

for_each_tuple!(tuples);
