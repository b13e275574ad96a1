//! Finds the rows of any source, with the searches that an expansion uses.

use super::locate::{Cursor, PieceList};
use super::{Bounds, Expansion, RowSet};
use crate::base::{Fault, TileLayout};
use crate::coop::Span;
use crate::protocol::{Context, Profile, Source, inputs};

#[derive(Clone, Copy)]
struct RowsOf<S>(S);

// SAFETY: a source's rows tile its extent.
unsafe impl<S: Source> RowSet for RowsOf<S> {
    type Entry = usize;
    type Hint = ();
    const PROFILE: Profile = Profile::GENERATED;

    // The source is prepared and checked already.
    inputs!();

    #[inline(always)]
    fn count(&self) -> usize {
        self.0.row_count()
    }

    #[inline(always)]
    fn total(&self) -> usize {
        self.0.extent()
    }

    #[inline(always)]
    fn prefetch(&self, row: usize) {
        self.0.prefetch_row(row);
    }

    #[inline(always)]
    unsafe fn bounds(&self, row: usize, (): &mut ()) -> Bounds {
        // SAFETY: the row exists.
        let (start, end) = unsafe { (self.0.row_start(row), self.0.row_start(row + 1)) };
        Bounds { edges: [start, end, end], sources: [0; 2] }
    }

    #[inline(always)]
    unsafe fn open(&self, row: usize, _: usize, _: Bounds) -> Result<usize, Fault> {
        Ok(row)
    }
}

pub struct RowFinder<S>(Expansion<RowsOf<S>, ()>);

impl<S: Source> RowFinder<S> {
    #[inline(always)]
    pub fn new(source: S) -> Self {
        Self(Expansion(RowsOf(source), ()))
    }

    /// # Safety
    /// The source must be ready to read, and the position must be in that row or a later one.
    #[cfg(not(target_arch = "nvptx64"))]
    #[inline(always)]
    pub unsafe fn row_at(&self, position: usize, row: usize) -> usize {
        // SAFETY: the caller's promise.
        unsafe { self.0.gallop(position, row) }
    }

    /// The rows that have items in a span, in the workspace. A barrier must follow the last use of the list.
    ///
    /// # Safety
    /// As for `Source::load`, with a workspace for entries of a word. The span must not be empty, nor begin after the
    /// end of the cursor's row.
    #[inline(always)]
    pub unsafe fn list<L: TileLayout>(
        &self,
        span: Span<L>,
        cursor: &mut Cursor<()>,
        context: &mut Context,
    ) -> PieceList<usize> {
        // SAFETY: the caller's promise.
        unsafe { self.0.list(span, cursor, context, |row, _, _| Ok(row)) }.0
    }
}
