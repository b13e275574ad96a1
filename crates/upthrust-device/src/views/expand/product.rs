//! The cartesian product of two jagged arrays. Its offsets have a closed form, so they are neither scanned nor read.

use bytemuck::NoUninit;

use super::segments::{Rows, Segments};
use super::{Bounds, Origin, RowSet, copied};
use crate::base::{Divisor, Fault, Item};
use crate::protocol::{Profile, RowTuning, View, inputs};
use crate::views::generated::tabulate;
use crate::views::slice::Slice;

/// The consecutive rows of a product that are wanted.
#[derive(Clone, Copy, Debug, NoUninit)]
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

/// The rows of the product that share a left row. It may begin before the window, so its first two fields wrap.
#[derive(Clone, Copy)]
pub struct Band {
    first_row: usize,
    start: usize,
    /// Where the left row starts in its factor.
    left: usize,
    left_len: usize,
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
    unsafe fn band_of(&self, row: usize) -> Band {
        let (i, j) = self.window.right_rows.divide(self.window.skipped_rows + row);
        // SAFETY: a row of the product is made of a row of each factor.
        let (left, left_end) = unsafe { self.left.bounds(i) };
        // Before it come the earlier left rows, each with every right row.
        let start = left * self.window.right_rows.get() + i * self.right.total();
        Band {
            first_row: row.wrapping_sub(j),
            start: start.wrapping_sub(self.window.skipped_items),
            left,
            left_len: left_end - left,
        }
    }

    /// # Safety
    /// The row must be in the window.
    #[inline(always)]
    unsafe fn bounds(&self, row: usize, hint: &mut Option<Band>) -> Bounds {
        // SAFETY: the row is in the window, and in its band it stands for a right row.
        unsafe {
            let band = match *hint {
                Some(band) if row.wrapping_sub(band.first_row) < self.window.right_rows.get() => band,
                _ => *hint.insert(self.band_of(row)),
            };
            let j = row.wrapping_sub(band.first_row);
            let (right, right_end) = self.right.bounds(j);
            let middle = band.start.wrapping_add((j + 1) * band.left_len + right);
            Bounds {
                edges: [middle - band.left_len, middle, middle + (right_end - right)],
                sources: [band.left, right],
            }
        }
    }

    /// The window's offsets, one more than its rows, of which it must have some.
    #[inline(always)]
    pub fn offsets(self) -> impl View<Item = usize> {
        tabulate(self.window.rows + 1, move |row| {
            // SAFETY: the row is in the window.
            let start = unsafe { self.bounds(row.min(self.window.rows - 1), &mut None) }.edges[0];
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
    type Hint = Option<Band>;
    const PIECES: usize = 2;
    const PROFILE: Profile = Profile { rows: RowTuning::PRODUCT, ..Profile::GENERATED };

    inputs!();

    #[inline(always)]
    fn count(&self) -> usize {
        self.rows.window.rows
    }

    #[inline(always)]
    fn total(&self) -> usize {
        self.rows.window.items
    }

    #[inline(always)]
    unsafe fn bounds(&self, row: usize, hint: &mut Option<Band>) -> Bounds {
        // SAFETY: the row is in the window.
        unsafe { self.rows.bounds(row, hint) }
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
