//! How long rows are shared among blocks.

use bytemuck::{Pod, Zeroable};

use crate::views::slice::Slice;

/// Consecutive items of one row.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Piece {
    /// The row's number among those that are being sorted.
    pub row: usize,
    /// The number of the row's items before the piece.
    pub rank: usize,
    /// The position of the piece's first item.
    pub start: usize,
    /// The number of its items.
    pub len: usize,
}

/// The pieces that are listed or, if none are, those of a whole slice.
#[derive(Clone, Copy)]
pub(crate) struct Pieces<'a> {
    pub listed: Slice<'a, Piece>,
    pub slice_len: usize,
    pub piece_len: usize,
}

impl Pieces<'_> {
    pub fn count(self) -> usize {
        if self.listed.is_empty() { self.slice_len.div_ceil(self.piece_len) } else { self.listed.len() }
    }

    #[inline(always)]
    pub fn nth(self, number: usize) -> Piece {
        let start = number * self.piece_len;
        let of_slice =
            Piece { row: 0, rank: start, start, len: self.slice_len.saturating_sub(start).min(self.piece_len) };
        self.listed.get(number).unwrap_or(of_slice)
    }
}
