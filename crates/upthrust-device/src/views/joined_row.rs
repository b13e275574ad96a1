//! The rows of a product of jagged arrays, which are read where their parts lie.

use super::slice::Slice;
use crate::base::{Sealed, Value};

/// Items that a closure can go through: a [`Slice`], or a [`JoinedRow`].
/// [`cartesian_concat`](crate::prelude::Adaptors::cartesian_concat) has an example.
pub trait Row: Value + Sealed {
    /// The type of the items.
    type Item: Value;

    /// The number of items.
    fn len(self) -> usize;

    /// Whether there are no items.
    #[inline(always)]
    fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The item at `index`, if there is one.
    fn get(self, index: usize) -> Option<Self::Item>;

    /// The items in order, for a sequential loop within one closure call.
    fn iter(self) -> impl DoubleEndedIterator<Item = Self::Item>;
}

impl<T: Value> Row for Slice<'_, T> {
    type Item = T;

    #[inline(always)]
    fn len(self) -> usize {
        Slice::len(self)
    }

    #[inline(always)]
    fn get(self, index: usize) -> Option<T> {
        Slice::get(self, index)
    }

    #[inline(always)]
    fn iter(self) -> impl DoubleEndedIterator<Item = T> {
        Slice::iter(self)
    }
}

/// A [`Row`] of the items of one row, and then of another.
#[derive(Clone, Copy, Debug)]
pub struct JoinedRow<A, B>(
    /// The first part.
    pub A,
    /// The second part.
    pub B,
);

impl<A, B> Sealed for JoinedRow<A, B> {}

impl<A: Row, B: Row<Item = A::Item>> Row for JoinedRow<A, B> {
    type Item = A::Item;

    #[inline(always)]
    fn len(self) -> usize {
        self.0.len() + self.1.len()
    }

    #[inline(always)]
    fn get(self, index: usize) -> Option<A::Item> {
        self.0.get(index).or_else(|| self.1.get(index - self.0.len()))
    }

    #[inline(always)]
    fn iter(self) -> impl DoubleEndedIterator<Item = A::Item> {
        self.0.iter().chain(self.1.iter())
    }
}
