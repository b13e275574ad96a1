//! Memory that the threads of a loop share. Every access is atomic and checked, so the code that uses it is safe.

use core::cell::UnsafeCell;
use core::marker::PhantomData;
use core::ops::Index;

use crate::arch;
use crate::base::{Combine, Integer, Max};
use crate::views::output::SliceMut;

/// 32 bits that any thread may change. Others see the change from the next step on, or through an atomic update.
#[repr(transparent)]
pub struct Word(UnsafeCell<u32>);

/// A [`Word`] of 64 bits. Only the host can make one of its own, since a GPU's atomics need global memory.
#[cfg_attr(not(target_arch = "nvptx64"), derive(Default))]
#[repr(transparent)]
pub struct Wide(UnsafeCell<u64>);

// SAFETY: all access is atomic.
unsafe impl Sync for Word {}
// SAFETY: as above.
unsafe impl Sync for Wide {}

/// Defines a method that hands the cell's address to one of `arch`'s atomics.
macro_rules! atomics {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? = $atomic:ident;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(&self, $($argument: $type),*) $(-> $result)? {
            // SAFETY: the reference is valid, and the cell is only ever used atomically.
            unsafe { arch::$atomic(self.0.get(), $($argument),*) }
        }
    )*};
}

impl Word {
    atomics! {
        /// The value.
        fn get() -> u32 = load_relaxed_u32;
        /// Replaces the value.
        fn set(value: u32) = store_relaxed_u32;
        /// Replaces the value, and returns the old one.
        fn swap(value: u32) -> u32 = atomic_swap_u32;
        /// Adds, wrapping, and returns the old value.
        fn add(amount: u32) -> u32 = atomic_fetch_add_u32;
        /// Adds one, and returns the old value. It stays fast when many threads do so at once.
        fn count() -> u32 = atomic_increment;
    }

    /// Makes the `count`th call of [`Self::count_down`] the one that says so.
    #[inline(always)]
    pub fn expect(&self, count: u32) {
        self.set(count.wrapping_neg());
    }

    /// Whether this is the last call that was expected.
    #[inline(always)]
    pub fn count_down(&self) -> bool {
        self.count() == u32::MAX
    }
}

impl Wide {
    atomics! {
        /// The value.
        fn get() -> u64 = load_relaxed;
        /// Replaces the value.
        fn set(value: u64) = store_relaxed_quietly;
        /// Adds, wrapping, and returns the old value.
        fn add(amount: u64) -> u64 = atomic_fetch_add;
        /// Replaces the value if it is the expected one, and returns the old one.
        fn compare_and_swap(expected: u64, value: u64) -> u64 = atomic_compare_and_swap;
    }

    /// Raises the value to at least this.
    #[inline(always)]
    pub fn raise(&self, value: u64) {
        if self.get() < value {
            // SAFETY: as for the other atomics.
            unsafe { arch::atomic_combine(self.0.get(), value, Combine::of::<Max, u64>()) }
        }
    }

    /// Like [`Self::set`], for a value that other blocks are waiting for.
    #[inline(always)]
    pub(super) fn announce(&self, value: u64) {
        // SAFETY: as for the other atomics.
        unsafe { arch::store_relaxed(self.0.get(), value) }
    }
}

/// What [`Cells`] can hold.
///
/// # Safety
/// It must consist of [`Word`]s and [`Wide`]s, and be laid out alike on the host and the GPU.
pub unsafe trait Record: Sync {}

// SAFETY: it is a word.
unsafe impl Record for Word {}
// SAFETY: as above.
unsafe impl Record for Wide {}

/// An array of records. An index out of range ends the kernel.
pub struct Cells<'a, R> {
    records: *const R,
    len: usize,
    borrow: PhantomData<&'a [R]>,
}

// SAFETY: it gives only shared references, to records that are `Sync`.
unsafe impl<R: Record> Send for Cells<'_, R> {}
// SAFETY: as above.
unsafe impl<R: Record> Sync for Cells<'_, R> {}

impl<'a, R: Record> Cells<'a, R> {
    /// The records that fit in some integers, which must be at least as aligned.
    ///
    /// # Safety
    /// They may be indexed only within a launch. A pipeline's body also runs on the host, where the integers' address
    /// may be the GPU's.
    #[inline(always)]
    pub unsafe fn new<T: Integer>(integers: SliceMut<'a, T>) -> Self {
        const { assert!(align_of::<R>() <= align_of::<T>()) };
        Self {
            records: integers.items.cast(),
            len: integers.len() * size_of::<T>() / size_of::<R>(),
            borrow: PhantomData,
        }
    }
}

impl<R: Record> Index<usize> for Cells<'_, R> {
    type Output = R;

    #[inline(always)]
    fn index(&self, index: usize) -> &R {
        if index >= self.len {
            arch::trap("a loop's index is out of range");
        }
        // SAFETY: the record is within the borrowed memory, and any bits are valid for it.
        unsafe { &*self.records.add(index) }
    }
}

impl<R: Record> Index<u32> for Cells<'_, R> {
    type Output = R;

    #[inline(always)]
    fn index(&self, index: u32) -> &R {
        &self[index as usize]
    }
}
