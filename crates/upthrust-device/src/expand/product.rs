//! The cartesian product of two jagged arrays. Its offsets have a closed form, so they are neither scanned nor read.

use bytemuck::{Pod, Zeroable};

use super::{Bounds, Origin, RowSet, Rows, Segments, copied};
use crate::divisor::Divisor;
use crate::fault::Fault;
use crate::number::Item;
use crate::source::{Slice, View, tabulate};
use crate::profile::Profile;

/// The consecutive rows of a product that are wanted.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ProductWindow {
    /// The number of rows of the right factor.
    pub right_rows: Divisor,
    /// The rows of the product before the window.
    pub skipped_rows: usize,
    /// Their items.
    pub skipped_items: usize,
    /// The rows in the window.
    pub rows: usize,
    /// Their items.
    pub items: usize,
}

/// Where the rows of a window lie.
#[derive(Clone, Copy)]
pub struct ProductRows<'a> {
    left: Segments<'a>,
    right: Segments<'a>,
    window: ProductWindow,
}

impl<'a> ProductRows<'a> {
    /// # Safety
    /// The window must be true of the product of these segments.
    #[inline(always)]
    pub unsafe fn new(left: Segments<'a>, right: Segments<'a>, window: ProductWindow) -> Self {
        Self { left, right, window }
    }

    /// # Safety
    /// The row must be in the window.
    #[inline(always)]
    unsafe fn bounds(&self, row: usize) -> Bounds {
        let (i, j) = self.window.right_rows.divide(self.window.skipped_rows + row);
        // SAFETY: a row of the product is made of a row of each factor.
        let ((left, left_end), (right, right_end)) = unsafe { (self.left.bounds(i), self.right.bounds(j)) };
        // Before this row come the earlier left rows with every right row, then this left row with the earlier ones.
        let earlier_lefts = left * self.window.right_rows.get() + i * self.right.total();
        let start = earlier_lefts + j * (left_end - left) + right - self.window.skipped_items;
        let middle = start + (left_end - left);
        Bounds { edges: [start, middle, middle + (right_end - right)], sources: [left, right] }
    }

    /// The window's offsets, one more than its rows, of which it must have some.
    #[inline(always)]
    pub fn offsets(self) -> impl View<Item = usize> {
        tabulate(self.window.rows + 1, move |row| {
            // SAFETY: the row is in the window.
            let start = unsafe { self.bounds(row.min(self.window.rows - 1)) }.edges[0];
            if row < self.window.rows { start } else { self.window.items }
        })
    }

    /// The items of a window of the product of two jagged arrays.
    ///
    /// # Safety
    /// As for [`Self::new`].
    #[inline(always)]
    pub unsafe fn items<T: Item>(left: Rows<'a, T>, right: Rows<'a, T>, window: ProductWindow) -> impl View<Item = T> {
        // SAFETY: the window is true, and each piece is then a whole row of its factor.
        unsafe {
            let rows = Self::new(left.segments, right.segments, window);
            copied(Joined { rows, factors: [left.values, right.values] })
        }
    }
}

#[derive(Clone, Copy)]
struct Joined<'a, T> {
    rows: ProductRows<'a>,
    factors: [Slice<'a, T>; 2],
}

// SAFETY: each row starts where the one before ends, and the window gives the total.
unsafe impl<T: Item> RowSet for Joined<'_, T> {
    type Entry = Origin<T>;
    const PIECES: usize = 2;
    const PROFILE: Profile = Profile::GENERATED;

    #[inline(always)]
    fn count(&self) -> usize {
        self.rows.window.rows
    }

    #[inline(always)]
    fn total(&self) -> usize {
        self.rows.window.items
    }

    #[inline(always)]
    unsafe fn bounds(&self, row: usize) -> Bounds {
        // SAFETY: the row is in the window.
        unsafe { self.rows.bounds(row) }
    }

    #[inline(always)]
    unsafe fn open(&self, _: usize, piece: usize, Bounds { edges, sources }: Bounds) -> Result<Origin<T>, Fault> {
        // Indexing by the piece would put these arrays in local memory.
        Ok(match piece {
            0 => Origin::new(self.factors[0].items, sources[0], edges[0]),
            _ => Origin::new(self.factors[1].items, sources[1], edges[1]),
        })
    }
}
