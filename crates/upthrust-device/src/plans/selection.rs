//! Where to cut, so that sorting what is left finds the least items.
//!
//! A sorted sample gives an item that nearly always has enough items before it, and few more. One pass keeps those, and
//! only they are sorted. Should they be too few after all, everything is.

use crate::base::hash_64;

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

    /// The position of the sample of that number. It rises with the number, but has no period for the data to share.
    #[inline(always)]
    pub fn position(self, number: usize) -> usize {
        number * self.stride + ((u128::from(hash_64(number as u64)) * self.stride as u128) >> 64) as usize
    }
}
