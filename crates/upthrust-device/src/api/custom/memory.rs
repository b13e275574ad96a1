//! The arrays that a kernel writes to without atomics.

use core::marker::PhantomData;

use super::block::Block;
use super::check_index;
use crate::arch;
use crate::base::Item;
use crate::views::output::SliceMut;

/// A device slice that any of a kernel's threads can read and write. The caller passes a `&mut DeviceSlice<T>`.
///
/// An index out of range panics.
///
/// ```
/// use upthrust::custom::*;
///
/// #[kernel]
/// fn double(block: Block<256>, items: Global<f32>) {
///     let position = block.position();
///     if position < items.len() {
///         // SAFETY: no other thread has this position.
///         unsafe { items.write(position, 2.0 * items.read(position)) };
///     }
/// }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Global<'a, T> {
    items: *mut T,
    len: usize,
    borrow: PhantomData<&'a ()>,
}

/// # Safety
/// The slice must be the argument of a kernel that is running.
#[inline(always)]
pub unsafe fn global<'a, T: Item>(slice: &'a SliceMut<T>) -> Global<'a, T> {
    Global { items: slice.items, len: slice.len(), borrow: PhantomData }
}

impl<T: Item> Global<'_, T> {
    /// The number of items.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether there are no items.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The item at `index`.
    ///
    /// # Safety
    /// It must not [race](super#safety) with a write.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn read(self, index: usize) -> T {
        let address = self.address(index);
        arch::note_global(address.addr(), false);
        // SAFETY: the address is in range, and the caller rules out a race.
        unsafe { arch::read(address) }
    }

    /// Replaces the item at `index`.
    ///
    /// # Safety
    /// It must not [race](super#safety) with a read or a write.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn write(self, index: usize, item: T) {
        let address = self.address(index);
        arch::note_global(address.addr(), true);
        // SAFETY: as in `read`.
        unsafe { arch::write(address, item) }
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn address(self, index: usize) -> *mut T {
        check_index(index, self.len);
        self.items.wrapping_add(index)
    }
}

/// An array in shared memory, of which each block has its own. A kernel declares it as a parameter, and the caller
/// passes nothing. It starts unwritten. A kernel's arrays may take 48 KiB in all.
///
/// An index out of range panics.
///
/// ```
/// use upthrust::custom::*;
///
/// #[kernel]
/// fn reverse_tiles(block: Block<64>, items: Global<u32>, tile: Shared<u32, 64>) {
///     // SAFETY: each thread writes slots of its own, and all pass the barrier before they read another's.
///     unsafe {
///         tile.write(block.thread(), items.read(block.position()));
///         block.sync();
///         items.write(block.position(), tile.read(63 - block.thread()));
///     }
/// }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Shared<'a, T, const LEN: usize> {
    start: u32,
    items: PhantomData<&'a *mut T>,
}

/// Lets `#[kernel]` lay out a [`Shared`] that it knows only by its written type.
pub trait SharedArray<'a> {
    /// Its size, which leaves the next array aligned.
    const BYTES: usize;

    /// # Safety
    /// The plan's arrays must have that many bytes from `offset` on, which no other uses. It must be a multiple of 16.
    unsafe fn at<const THREADS: usize>(block: Block<'a, THREADS>, offset: usize) -> Self;
}

impl<'a, T: Copy + 'static, const LEN: usize> SharedArray<'a> for Shared<'a, T, LEN> {
    const BYTES: usize = size_of::<[T; LEN]>().next_multiple_of(16);

    #[inline(always)]
    unsafe fn at<const THREADS: usize>(_: Block<'a, THREADS>, offset: usize) -> Self {
        Self { start: Block::<THREADS>::SCRATCH_BYTES + offset as u32, items: PhantomData }
    }
}

impl<T: Copy + 'static, const LEN: usize> Shared<'_, T, LEN> {
    /// The item at `index`.
    ///
    /// # Safety
    /// It must have been written, and this must not [race](super#safety) with a write.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn read(self, index: usize) -> T {
        // SAFETY: the address is in range, and the caller promises the rest.
        unsafe { arch::read_shared(self.address(index)) }
    }

    /// Replaces the item at `index`.
    ///
    /// # Safety
    /// It must not [race](super#safety) with a read or a write.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn write(self, index: usize, item: T) {
        // SAFETY: as in `read`.
        unsafe { arch::write_shared(self.address(index), item) }
    }

    #[inline(always)]
    #[track_caller]
    fn address(self, index: usize) -> u32 {
        check_index(index, LEN);
        self.start + index as u32 * size_of::<T>() as u32
    }
}

impl<const LEN: usize> Shared<'_, u32, LEN> {
    /// Adds to the item at `index` atomically, wrapping, and returns the old item.
    ///
    /// # Safety
    /// It must have been written, and this may [race](super#safety) only with other calls of `fetch_add`.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn fetch_add(self, index: usize, amount: u32) -> u32 {
        // SAFETY: as in `read`.
        unsafe { arch::add_shared(self.address(index), amount) }
    }
}
