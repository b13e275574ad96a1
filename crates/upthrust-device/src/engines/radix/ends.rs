//! What a sort in shared memory reads and writes.

use super::key::Key;
use crate::arch;
use crate::base::Order;
use crate::views::output::SliceMut;
use crate::views::slice::Slice;

/// The input and the outputs of a sort that takes one launch.
pub struct Ends<'a, K> {
    /// What to sort.
    pub keys: Slice<'a, K>,
    /// What puts them in order.
    pub order: Order,
    /// Room for each key, or for none. It may be the input.
    pub sorted: SliceMut<'a, K>,
    /// Room for the rank in its row that each sorted key came from, or for none.
    pub ranks: SliceMut<'a, usize>,
}

impl<K: Key> Ends<'_, K> {
    /// # Safety
    /// The position must be that of a key, and this thread's to write.
    #[inline(always)]
    pub(crate) unsafe fn put(&self, position: usize, code: K, rank: u32) {
        // SAFETY: an output that has any room has room for every key.
        unsafe {
            if !self.sorted.is_empty() {
                arch::write(self.sorted.items.add(position), self.order.decode(code));
            }
            if !self.ranks.is_empty() {
                arch::write(self.ranks.items.add(position), rank as usize);
            }
        }
    }
}
