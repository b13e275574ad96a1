//! Where to cut, so that sorting what is left finds the least items.
//!
//! A sorted sample gives an item that nearly always has enough items before it, and few more. One pass keeps those, and
//! only they are sorted. Should they be too few after all, everything is.
//!
//! Within rows the cut is each row's `k`-th sample, which has enough items before it for certain.

use crate::base::hash_64;
use crate::protocol::{Profile, Source};
use crate::views::decorated::Decoration;
use crate::views::expand::segments::Segments;

/// The positions that are looked at, among `len`, in order to find the least `k` items.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Sample {
    /// How many there are. It is zero where a sample would spare no work.
    pub len: usize,
    /// The rank, in the sorted sample, of the last item to keep.
    pub cut: usize,
    stride: usize,
}

impl Sample {
    /// One block sorts this many.
    const LEN: usize = 4096;

    /// The sample for `k` of `len` items.
    #[inline(always)]
    pub fn new(len: usize, k: usize) -> Self {
        let stride = len / Self::LEN;
        // The number of samples among the least `k` is about Poisson's, so this is some four deviations above its mean.
        let expected = k.div_ceil(stride.max(1)).min(Self::LEN);
        let cut = expected + 4 * (1 << (expected.max(1).ilog2() / 2)) + expected / 8 + 2;
        Self { len: if k > 0 && stride >= 4 && cut < Self::LEN / 2 { Self::LEN } else { 0 }, cut, stride }
    }

    /// A bound on the items within the cut, which holds unless the sample misleads badly.
    pub fn most_likely_kept(self) -> usize {
        (self.cut + self.cut / 2 + 32) * self.stride
    }

    /// The sample for `k` items of each of some rows, which have `len` between them.
    #[inline(always)]
    pub fn of_rows(len: usize, rows: usize, k: usize) -> Self {
        // The samples are `len / stride`, and about `rows * k * stride` items are kept. Both are sorted, and their sum is
        // least where they are equal.
        let log = |number: usize| number.max(1).ilog2();
        let shift = log(len).saturating_sub(log(rows) + log(k)) / 2;
        let is_worthwhile = k > 0 && shift >= 4 && len >= 4 * Self::LEN;
        Self { len: if is_worthwhile { len >> shift } else { 0 }, cut: k.saturating_sub(1), stride: 1 << shift }
    }

    /// How many positions of a sample of rows lie before this one.
    #[inline(always)]
    pub fn count_before(self, position: usize) -> usize {
        let number = position.wrapping_shr(self.stride.trailing_zeros());
        (number + usize::from(self.position(number) < position)).min(self.len)
    }

    /// The number of a row's cut among the sorted samples of all rows, unless the row has too few.
    #[inline(always)]
    pub fn cut_of_row(self, (start, end): (usize, usize)) -> Option<usize> {
        Some(self.count_before(start).saturating_add(self.cut)).filter(|&cut| cut < self.count_before(end))
    }

    /// The position of the sample of that number. It rises with the number, but has no period for the data to share.
    #[inline(always)]
    pub fn position(self, number: usize) -> usize {
        number * self.stride + ((u128::from(hash_64(number as u64)) * self.stride as u128) >> 64) as usize
    }
}

/// Whether an item comes no later than the cut, given the rank and the position of each. Unlike a comparison of the tuples,
/// it has no branch.
#[inline(always)]
pub fn is_within_cut((rank, position): (u64, usize), (last_rank, last): (u64, usize)) -> bool {
    (rank < last_rank) | (rank == last_rank) & (position <= last)
}

/// Gives the items of a sample the rows that they were drawn from.
#[derive(Clone, Copy)]
pub struct SampledRows<'a>(pub Sample, pub Segments<'a>);

impl<V: Source> Decoration<V> for SampledRows<'_> {
    const PROFILE: Profile = <Segments as Decoration<V>>::PROFILE;

    #[inline(always)]
    fn rows(&self) -> Option<Segments<'_>> {
        Some(self.1)
    }

    #[inline(always)]
    fn position_of(&self, offset: usize) -> usize {
        self.0.count_before(offset)
    }
}
