//! The memory that the host supplies for a pipeline's result: one column, or one for each member of a tuple.

use super::adaptors::Zip;
use super::output::SliceMut;
use super::steps::Mapping;
use crate::base::{Item, Value};
use crate::protocol::{ColumnAddresses, Sink, Step};

/// Marks an item that is stored as it is. A tuple's marker is a tuple of its members' markers. Without markers the two
/// kinds of impl would overlap, should tuples ever become `Pod`.
pub enum Whole {}
/// A type that a pipeline can yield.
#[diagnostic::on_unimplemented(
    message = "a pipeline cannot yield `{Self}`",
    note = "results are `bool`, a `bytemuck::Pod` type, a `Record`, or a tuple of those"
)]
pub trait Columns<Marker>: Value {
    /// How many columns it has.
    const COUNT: usize;

    /// A sink for the columns from number `at` on, in which position `first` is the start of each.
    ///
    /// # Safety
    /// If anything is put, those columns must have this type's items, and room for it.
    unsafe fn sink(columns: &ColumnAddresses, at: usize, first: usize) -> impl Sink<Self> + use<Self, Marker>;
}

impl<T: Item> Columns<Whole> for T {
    const COUNT: usize = 1;

    #[inline(always)]
    unsafe fn sink(columns: &ColumnAddresses, at: usize, first: usize) -> impl Sink<T> + use<T> {
        // A second output is made for every plan, even where the launch has too few columns for it.
        let start = columns[at % columns.len()].cast::<T>();
        // SAFETY: the caller's promise. A sink never asks for the length.
        unsafe { SliceMut::<'static, T>::from_raw_parts(start.wrapping_sub(first), 0) }
    }
}

macro_rules! nest {
    ($($pair:ident)?; $last:expr) => { $last };
    ($($pair:ident)?; $head:expr, $($rest:expr),*) => { $($pair)?($head, nest!($($pair)?; $($rest),*)) };
}

macro_rules! tuples {
    ($($member:ident $marker:ident $index:tt)*) => {
        impl<$($member: Columns<$marker>, $marker),*> Columns<($($marker,)*)> for ($($member,)*) {
            const COUNT: usize = 0 $(+ $member::COUNT)*;

            #[inline(always)]
            unsafe fn sink(columns: &ColumnAddresses, mut at: usize, first: usize) -> impl Sink<Self> + use<$($member, $marker),*> {
                let mut next = |count| {
                    at += count;
                    at - count
                };
                // SAFETY: the caller's promise.
                let zipped = unsafe { nest!(Zip; $($member::sink(columns, next($member::COUNT), first)),*) };
                // Zipped outputs take nested pairs.
                Mapping(|tuple: Self| nest!(; $(tuple.$index),*)).before(zipped)
            }
        }
    };
}

/// Gives a macro the members of each tuple that can be collected, each with a name for its marker and its index.
#[doc(hidden)]
#[macro_export]
macro_rules! for_each_tuple {
    ($implement:ident) => {
        $crate::for_each_tuple!($implement [A Ma 0] B Mb 1 C Mc 2 D Md 3 E Me 4 F Mf 5 G Mg 6 H Mh 7 I Mi 8 J Mj 9 K Mk 10 L Ml 11);
    };
    ($implement:ident [$($done:tt)*]) => {};
    ($implement:ident [$($done:tt)*] $member:ident $marker:ident $index:tt $($rest:tt)*) => {
        $implement!($($done)* $member $marker $index);
        $crate::for_each_tuple!($implement [$($done)* $member $marker $index] $($rest)*);
    };
}

for_each_tuple!(tuples);
