//! Work in place, on a pipeline's mutable arguments.

use super::adaptors::Adaptors;
use super::endings::Endings;
use super::summaries::Summaries;
use crate::base::Value;
use crate::plans::kinds::Store;
use crate::protocol::Source;
use crate::views::decorated::{Decorated, Fence};
use crate::views::output::Output;
use crate::views::steps::Stages;

/// What any [`Output`] can do to its own items. `Output` has an example.
pub trait Updates: Output {
    /// Replaces each item with `transform(item)`.
    #[inline(always)]
    fn update(self, transform: impl Fn(Self::Item) -> Self::Item + Value) -> impl Store {
        // SAFETY: a map reads each position in the thread that then writes it.
        unsafe { self.current() }.map(transform).store(self)
    }

    /// Replaces each item with `transform(item, other)`, where `other` is a view's item at the same position.
    #[inline(always)]
    fn update_with<V: Source>(
        self,
        others: V,
        transform: impl Fn(Self::Item, V::Item) -> Self::Item + Value,
    ) -> impl Store {
        // SAFETY: as in `update`.
        Adaptors::zip(unsafe { self.current() }, others).map(move |(item, other)| transform(item, other)).store(self)
    }

    /// Moves the items that pass a test to the front, in order, and counts them. The rest keep unspecified items.
    #[doc(alias = "remove_if")]
    #[inline(always)]
    fn retain(self, keep: impl Fn(&Self::Item) -> bool + Value) -> impl Store {
        // SAFETY: an item moves only towards the front, once all before it have been read.
        Decorated(unsafe { self.current() }, Fence).filter(keep).store(self)
    }

    /// [`retain`](Self::retain), of the items whose flag is set.
    #[inline(always)]
    fn retain_by(self, mask: impl Source<Item = bool>) -> impl Store {
        // SAFETY: as in `retain`.
        Decorated(unsafe { self.current() }, Fence).compact(mask).store(self)
    }

    /// [`inclusive_scan`](crate::prelude::Summaries::inclusive_scan), in place.
    #[inline(always)]
    fn inclusive_scan_in_place(self, operator: impl Fn(Self::Item, Self::Item) -> Self::Item + Value) -> impl Store {
        // SAFETY: a scan reads each position once, in the thread that then writes it.
        unsafe { self.current() }.inclusive_scan(operator).store(self)
    }

    /// [`exclusive_scan`](crate::prelude::Summaries::exclusive_scan), in place.
    #[inline(always)]
    fn exclusive_scan_in_place(
        self,
        initial: Self::Item,
        operator: impl Fn(Self::Item, Self::Item) -> Self::Item + Value,
    ) -> impl Store {
        // SAFETY: as in `inclusive_scan_in_place`.
        unsafe { self.current() }.exclusive_scan(initial, operator).store(self)
    }
}

impl<W: Output> Updates for W {}
