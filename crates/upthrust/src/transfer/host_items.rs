//! The host's side of a copy, with its type erased, and the loops that pack and unpack it.

use std::ops::Range;
use std::ptr;

use rayon::prelude::*;
use upthrust_device::internal::Steps;

use super::tuning::*;
use crate::backend::Direction;

/// Consecutive indices of a [`Walk`]. They count items from the base, and a negative one wraps.
pub(super) enum Run<'a> {
    Steps(Steps),
    Listed(&'a [usize]),
}

/// The indices of items that are not neighbours.
pub(super) trait Walk: Sync {
    /// Visits the indices at these positions, in order, and no others.
    fn runs(&self, positions: Range<usize>, visit: &mut dyn FnMut(Run));
    /// Whether an index might occur twice.
    fn may_repeat(&self) -> bool;
}

/// Items in host memory. It holds no borrow of them: its users vouch for the memory.
pub(crate) struct HostItems<'a> {
    base: *mut u8,
    pub(super) item_size: usize,
    pub(super) len: usize,
    walk: Option<&'a dyn Walk>,
}

// SAFETY: it is only a description. Touching the memory is unsafe.
unsafe impl Sync for HostItems<'_> {}

impl<'a> HostItems<'a> {
    pub fn contiguous(address: *mut u8, bytes: usize) -> Self {
        Self { base: address, item_size: 1, len: bytes, walk: None }
    }

    pub(super) fn scattered(base: *mut u8, item_size: usize, len: usize, walk: &'a dyn Walk) -> Self {
        Self { base, item_size, len, walk: Some(walk) }
    }

    /// The address of the items, if they are contiguous.
    pub(super) fn address(&self) -> Option<*mut u8> {
        self.walk.is_none().then_some(self.base)
    }

    /// Whether a copy must keep to the order of the positions, so that the last value for an item wins.
    pub(super) fn needs_order(&self, direction: Direction) -> bool {
        direction == Direction::Download && self.walk.is_some_and(|walk| walk.may_repeat())
    }

    /// [`exchange`](Self::exchange) of all positions, on several threads if they are many.
    ///
    /// # Safety
    /// As for `exchange`.
    pub(super) unsafe fn exchange_all(&self, direction: Direction, packed: *mut u8) {
        let per_task = match self.walk {
            None => BYTES_PER_TASK,
            Some(_) => (BYTES_PER_TASK / self.item_size).clamp(1, knob("TASK", SCATTERED_ITEMS_PER_TASK)),
        };
        if self.len <= per_task || self.needs_order(direction) {
            // SAFETY: the caller's promise.
            return unsafe { self.exchange(direction, 0..self.len, packed) };
        }
        let packed = packed.expose_provenance();
        (0..self.len.div_ceil(per_task)).into_par_iter().for_each(|task| {
            let positions = task * per_task..self.len.min((task + 1) * per_task);
            let packed = ptr::with_exposed_provenance_mut(packed + positions.start * self.item_size);
            // SAFETY: the caller's promise. The tasks have distinct positions, and so write distinct items.
            unsafe { self.exchange(direction, positions, packed) }
        });
    }

    /// Copies the items at some positions to `packed` for an upload, or from there for a download.
    ///
    /// # Safety
    /// The items and `packed` must be valid for that, and apart. Nothing else may use what is written.
    pub(super) unsafe fn exchange(&self, direction: Direction, positions: Range<usize>, mut packed: *mut u8) {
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
    indices: impl Iterator<Item = usize> + Clone,
    mut packed: *mut u8,
) -> *mut u8 {
    let distance = knob("AHEAD", 0);
    let mut ahead = indices.clone();
    if distance == 0 {
        ahead = indices.clone();
    }
    for _ in 0..distance {
        if let Some(index) = ahead.next() {
            prefetch(base.wrapping_add(index.wrapping_mul(size)))
        }
    }
    // Each common size gets a loop of its own, in which an item is one load and one store.
    macro_rules! with_size {
        ($($size:pat => $bytes:expr),*) => {
            match size {
                $($size => for index in indices {
                    if distance > 0 && let Some(index) = ahead.next() { prefetch(base.wrapping_add(index.wrapping_mul($bytes))) }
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

#[inline(always)]
fn prefetch(address: *mut u8) {
    // SAFETY: x
    unsafe { std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(address.cast()) }
}
