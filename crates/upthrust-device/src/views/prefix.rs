//! The first positions of a source.

use core::ops::Range;

use crate::base::{Fault, Faults, Sealed, TileLayout};
use crate::coop::{Batch, Span};
use crate::protocol::{Context, Profile, Source, View, inputs};

/// A source that ends after some positions. `IS_GATE` says that their number does not rise with an earlier stage's count,
/// so that the host must wait for that count.
#[derive(Clone, Copy)]
pub struct Prefix<S, const IS_GATE: bool>(S, usize);

/// At most `len` positions of a source.
#[inline(always)]
pub fn prefix<S: Source>(source: S, len: usize) -> Prefix<S, false> {
    Prefix(source, len)
}

/// All of a source or none of it, by what an earlier stage has found. A plan chooses between two ways by gating each.
#[inline(always)]
pub fn gate<S: Source>(source: S, is_open: bool) -> Prefix<S, true> {
    Prefix(source, if is_open { usize::MAX } else { 0 })
}

impl<S, const IS_GATE: bool> Sealed for Prefix<S, IS_GATE> {}
impl<V: View, const IS_GATE: bool> View for Prefix<V, IS_GATE> {}

impl<S: Source, const IS_GATE: bool> Source for Prefix<S, IS_GATE> {
    type Item = S::Item;
    type Cursor = S::Cursor;
    const PROFILE: Profile = Profile {
        has_rows: false,
        is_two_loops: false,
        walks_rows: false,
        nests: S::PROFILE.nests || IS_GATE,
        ..S::PROFILE
    };

    inputs!([0]: S);

    #[inline(always)]
    fn extent(&self) -> usize {
        self.0.extent().min(self.1)
    }

    #[inline(always)]
    fn row_count(&self) -> usize {
        self.extent()
    }

    #[inline(always)]
    unsafe fn row_start(&self, row: usize) -> usize {
        row
    }

    #[inline(always)]
    fn spans_per_warp(&self) -> usize {
        self.0.spans_per_warp()
    }

    #[inline(always)]
    fn approach(&self, origin: usize, len: u32, cursor: &mut S::Cursor) -> bool {
        self.0.approach(origin, len, cursor)
    }

    #[inline(always)]
    fn prefetch(&self, position: usize) {
        self.0.prefetch(position);
    }

    #[inline(always)]
    fn prefetch_row(&self, _: usize) {}

    #[inline(always)]
    unsafe fn read(&self, position: usize) -> Result<Option<S::Item>, Fault> {
        // SAFETY: the source is no shorter.
        unsafe { self.0.read(position) }
    }

    #[inline(always)]
    unsafe fn walk(&self, range: Range<usize>, visit: impl FnMut(usize, S::Item)) -> Faults {
        // SAFETY: as in `read`.
        unsafe { self.0.walk(range, visit) }
    }

    #[inline(always)]
    unsafe fn load<L: TileLayout>(
        &self,
        span: Span<L>,
        cursor: &mut S::Cursor,
        context: &mut Context,
    ) -> Batch<S::Item, L> {
        // SAFETY: as in `read`.
        unsafe { self.0.load(span, cursor, context) }
    }
}
