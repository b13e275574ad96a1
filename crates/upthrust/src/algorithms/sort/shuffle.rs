//! Putting items in a random order.

use upthrust_device::internal::radix::Permutation;

use crate::kernels::radix as kernels;
use crate::{Device, DeviceSlice, DeviceVec, Item, Result};

/// Shuffling. The order depends only on the seed and the length, on every back end. It is not fit for cryptography.
///
/// ```
/// use upthrust::{Device, DeviceVec};
///
/// let deck = DeviceVec::sequence(&Device::best()?, 0u8, 1, 52)?;
/// let mut dealt = deck.shuffled(7)?;
/// assert_ne!(dealt.to_vec()?, deck.to_vec()?);
/// dealt.sort()?;
/// assert_eq!(dealt.to_vec()?, deck.to_vec()?);
/// # Ok::<(), upthrust::Error>(())
/// ```
impl<T: Item> DeviceSlice<T> {
    /// Puts the items in a random order, in place.
    pub fn shuffle(&mut self, seed: u64) -> Result<()> {
        self.copy_from(&*self.shuffled(seed)?)
    }

    /// A copy in a random order.
    pub fn shuffled(&self, seed: u64) -> Result<DeviceVec<T>> {
        self.gather(&permuted_positions(self.device(), self.len(), seed)?)
    }
}

fn permuted_positions(device: &Device, len: usize, seed: u64) -> Result<DeviceVec<usize>> {
    kernels::permuted_positions(device, Permutation::new(len, seed)).collect()
}
