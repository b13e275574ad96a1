//! Divides many bins into pages, each of which a warp can hold.
//!
//! Once the items are sorted by page, a warp takes the part of one stretch that lies in one page. The table has a row for
//! each such part, numbered by its stretch plus its page, so the rows of a page are consecutive.

use core::ops::Range;

use super::private::most_warp_bins;
use super::table::{BinTable, stretch_len};
use crate::arch;
use crate::base::{Value, bisect, ceil_log2};
use crate::engines::tuning::MOST_PAGE_BYTES;
use crate::protocol::{Buffer, Launches};

/// The pages of some bins.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pages {
    /// Where each page's items start once they are sorted, and where the last ends.
    starts: Buffer<usize>,
    pub count: usize,
    stretches: usize,
    /// The logarithm of the bins in a page.
    shift: u32,
    /// The bytes of a page's number.
    pub places: u32,
}

impl Pages {
    /// Pages for totals of type `T`, in up to 2^32 bins, and their table.
    #[inline(always)]
    pub fn new<T: Value>(on: &mut impl Launches, items: usize, bins: usize) -> (Self, BinTable<T>) {
        let widest = most_warp_bins::<T>(MOST_PAGE_BYTES).max(1).ilog2();
        let places = ceil_log2(bins).saturating_sub(widest).div_ceil(8).max(1);
        // The sort takes whole bytes of a key, which must have none of the bits that name a bin within its page.
        let shift = widest.min(u32::BITS.saturating_sub(8 * places));
        let (count, stretches) = (bins.div_ceil(1 << shift), BinTable::<T>::stretches(on, items, 1 << shift));
        let pages = Self { starts: Buffer::new(on, count + 1), count, stretches, shift, places };
        (pages, BinTable::with_rows(on, stretches + count, 1 << shift))
    }

    /// The key by whose lowest bytes the items of a bin are sorted.
    #[inline(always)]
    pub fn key(self, bin: u32) -> u32 {
        bin.rotate_right(self.shift)
    }

    /// The page of a key, and its bin within that.
    #[inline(always)]
    pub fn place_of(self, key: u32) -> (usize, usize) {
        let bin = key.rotate_left(self.shift) as usize;
        (bin >> self.shift, bin % (1 << self.shift))
    }

    /// Notes where a page starts.
    ///
    /// # Safety
    /// The page must be at most the count, and no other thread may note it.
    #[inline(always)]
    pub unsafe fn note_start(self, page: usize, start: usize) {
        // SAFETY: the caller's promise.
        unsafe { arch::write(self.starts.at(page), start) }
    }

    /// The first row of a page, among `len` items.
    ///
    /// # Safety
    /// An earlier launch must have noted every start. The page must be at most the count.
    #[inline(always)]
    pub unsafe fn first_row(self, page: usize, len: usize) -> usize {
        // SAFETY: the caller's promise.
        page + unsafe { arch::read(self.starts.at(page)) } / stretch_len(len, self.stretches)
    }

    /// The positions that a row totals.
    ///
    /// # Safety
    /// An earlier launch must have noted every start.
    #[inline(always)]
    pub unsafe fn positions(self, row: usize, len: usize) -> Range<usize> {
        // SAFETY: the caller's promise, and each page is at most the count.
        unsafe {
            let page = bisect(0..self.count, |page| self.first_row(page + 1, len) <= row);
            let (start, end) = (arch::read(self.starts.at(page)), arch::read(self.starts.at(self.count.min(page + 1))));
            let stretch_len = stretch_len(len, self.stretches);
            let first = (row - page) * stretch_len;
            first.max(start).min(end)..end.min(first + stretch_len)
        }
    }
}
