//! The host's side of a copy, with its type erased, and the loops that pack and unpack it.

use std::ops::Range;
use std::ptr;

use upthrust_device::internal::Steps;

use super::crew::share_out;
use super::tuning::*;
use crate::backend::Direction;

/// Consecutive indices of a [`Walk`]. They count items from the base, and a negative one wraps.
pub(crate) enum Run<'a> {
    Steps(Steps),
    Listed(&'a [usize]),
}

/// The indices of items that are not neighbours.
pub(crate) trait Walk: Sync {
    /// Visits the indices at these positions, in order, and no others.
    fn runs(&self, positions: Range<usize>, visit: &mut dyn FnMut(Run));
}

/// Items in host memory. It holds no borrow of them: its users vouch for the memory.
pub(crate) struct HostItems<'a> {
    base: *mut u8,
    pub(crate) item_size: usize,
    pub(crate) len: usize,
    walk: Option<&'a dyn Walk>,
    /// Whether an index might occur twice.
    may_repeat: bool,
}

// SAFETY: it is only a description. Touching the memory is unsafe.
unsafe impl Sync for HostItems<'_> {}

impl<'a> HostItems<'a> {
    pub fn contiguous(address: *mut u8, bytes: usize) -> Self {
        Self { base: address, item_size: 1, len: bytes, walk: None, may_repeat: false }
    }

    pub(crate) fn scattered(base: *mut u8, item_size: usize, len: usize, walk: &'a dyn Walk, may_repeat: bool) -> Self {
        Self { base, item_size, len, walk: Some(walk), may_repeat }
    }

    /// The address of the items, if they are contiguous.
    pub(crate) fn address(&self) -> Option<*mut u8> {
        self.walk.is_none().then_some(self.base)
    }

    /// Copies the items at some positions to `packed` for an upload, or from there for a download.
    ///
    /// # Safety
    /// The items and `packed` must be valid for that, and apart. Nothing else may use what is written.
    pub(crate) unsafe fn exchange(&self, direction: Direction, positions: Range<usize>, packed: *mut u8) {
        let least_per_task = match self.walk {
            // The last value for an item must win.
            _ if self.may_repeat && direction == Direction::Download => usize::MAX,
            None => BYTES_PER_TASK,
            Some(_) => (BYTES_PER_TASK / self.item_size).clamp(1, SCATTERED_ITEMS_PER_TASK),
        };
        let per_task = least_per_task.max(positions.len().div_ceil(MOST_TASKS));
        let packed = packed.expose_provenance();
        share_out(positions.len().div_ceil(per_task), &|task| {
            let (skipped, end) = (task * per_task, positions.len().min((task + 1) * per_task));
            let packed = ptr::with_exposed_provenance_mut(packed + skipped * self.item_size);
            // SAFETY: the caller's promise. The tasks have distinct positions, and so write distinct items.
            unsafe { self.exchange_in_order(direction, positions.start + skipped..positions.start + end, packed) }
        });
    }

    /// # Safety
    /// As for `exchange`.
    unsafe fn exchange_in_order(&self, direction: Direction, positions: Range<usize>, mut packed: *mut u8) {
        let (base, size) = (self.base, self.item_size);
        let Some(walk) = self.walk else {
            // SAFETY: the caller's promise.
            return unsafe { copy_bytes(direction, base.add(positions.start), packed, positions.len()) };
        };
        // SAFETY: the caller's promise, and the runs cover just those positions.
        walk.runs(positions, &mut |run| unsafe {
            packed = match run {
                Run::Listed(indices) => copy_items(direction, base, size, indices.iter().copied(), packed),
                Run::Steps(steps) => match steps.contiguous_from() {
                    None => copy_items(direction, base, size, steps, packed),
                    Some(first) => {
                        copy_bytes(direction, base.wrapping_add(first.wrapping_mul(size)), packed, steps.len() * size);
                        packed.add(steps.len() * size)
                    }
                },
            }
        });
    }
}

#[inline(always)]
unsafe fn copy_bytes(direction: Direction, item: *mut u8, packed: *mut u8, bytes: usize) {
    let (from, to) = if direction == Direction::Upload { (item, packed) } else { (packed, item) };
    // SAFETY: the promise of `exchange`.
    unsafe { ptr::copy_nonoverlapping(from, to, bytes) }
}

/// Returns the address after the packed items.
unsafe fn copy_items(
    direction: Direction,
    base: *mut u8,
    size: usize,
    indices: impl Iterator<Item = usize>,
    mut packed: *mut u8,
) -> *mut u8 {
    // Each common size gets a loop of its own, in which an item is one load and one store. Prefetching was
    // slower, since a column's items all fall in a few sets of the cache.
    macro_rules! with_size {
        ($($size:pat => $bytes:expr),*) => {
            match size {
                $($size => for index in indices {
                    // SAFETY: the promise of `exchange`.
                    unsafe { copy_bytes(direction, base.wrapping_add(index.wrapping_mul($bytes)), packed, $bytes) };
                    packed = packed.wrapping_add($bytes);
                },)*
            }
        };
    }
    with_size!(1 => 1, 2 => 2, 4 => 4, 8 => 8, 16 => 16, _ => size);
    packed
}
