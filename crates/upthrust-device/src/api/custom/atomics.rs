//! The arrays that a kernel updates atomically.

use super::memory::{Global, global};
use crate::arch;
use crate::base::{Combine, Integer, Number, Operator};
use crate::views::output::SliceMut;

/// A number of 32 or 64 bits, which [`Atomics`] can hold.
pub trait AtomicNumber: Number {}

impl AtomicNumber for f32 {}
impl AtomicNumber for f64 {}

/// Such a number that is an integer.
pub trait AtomicInteger: AtomicNumber + Integer {}

macro_rules! atomic_integers {
    ($($integer:ty),*) => {$(
        impl AtomicNumber for $integer {}
        impl AtomicInteger for $integer {}
    )*};
}
atomic_integers!(u32, u64, usize, i32, i64, isize);

/// A device slice of numbers that any of a kernel's threads can update at any time. The caller passes a
/// `&mut DeviceSlice<T>`.
///
/// The operations are relaxed: they order no other memory. A thread must not wait for another to change an item, since
/// that one may not run until it has ended. An index out of range panics.
///
/// ```
/// use upthrust::custom::*;
/// use upthrust::prelude::*;
///
/// #[kernel]
/// fn last_places(block: Block<256>, text: Slice<u8>, places: Atomics<usize>) {
///     if let Some(byte) = text.get(block.position()) {
///         places.combine(byte.into(), block.position(), Max);
///     }
/// }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Atomics<'a, T>(Global<'a, T>);

/// # Safety
/// The slice must be the argument of a kernel that is running, which uses it in no other way.
#[inline(always)]
pub unsafe fn atomics<'a, T: AtomicNumber>(slice: &'a SliceMut<T>) -> Atomics<'a, T> {
    // SAFETY: the caller's promise.
    Atomics(unsafe { global(slice) })
}

/// Calls the one of two of `arch`'s atomics that has the width of `T`.
macro_rules! by_width {
    ($narrow:ident | $wide:ident($address:expr $(, $operand:ident)*)) => {{
        let address = $address;
        // SAFETY: the address is in range and aligned, and only atomics use it.
        T::from_bits(unsafe {
            match size_of::<T>() {
                4 => arch::$narrow(address.cast() $(, $operand.to_bits() as u32)*).into(),
                _ => arch::$wide(address.cast() $(, $operand.to_bits())*),
            }
        })
    }};
}

impl<T: AtomicNumber> Atomics<'_, T> {
    /// The number of items.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.0.len()
    }

    /// Whether there are no items.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// The item at `index`.
    #[inline(always)]
    #[track_caller]
    pub fn load(self, index: usize) -> T {
        by_width!(load_relaxed_u32 | load_relaxed(self.0.address(index).cast_const()))
    }

    /// Adds to the item at `index`, and returns the old item. Integers wrap. The last bits of a float's total depend on the
    /// order in which threads come, and on a GPU a subnormal `f32` counts as zero.
    #[inline(always)]
    #[track_caller]
    pub fn fetch_add(self, index: usize, amount: T) -> T {
        if T::FORMAT.is_float() {
            // SAFETY: as in `by_width`.
            return unsafe { arch::atomic_fetch_add_float(self.0.address(index), amount) };
        }
        by_width!(atomic_fetch_add_u32 | atomic_fetch_add(self.0.address(index), amount))
    }
}

impl<T: AtomicInteger> Atomics<'_, T> {
    /// Replaces the item at `index` if it is the expected one. It returns the old item, as an error if it is not.
    #[inline(always)]
    #[track_caller]
    pub fn compare_exchange(self, index: usize, expected: T, item: T) -> Result<T, T> {
        let old =
            by_width!(atomic_compare_and_swap_u32 | atomic_compare_and_swap(self.0.address(index), expected, item));
        if old == expected { Ok(old) } else { Err(old) }
    }

    /// Replaces the item at `index` with the `Sum`, `WrappingSum`, `Min` or `Max` of it and `value`. Like
    /// `Sum::apply`, a `Sum` panics if it does not fit. The other operators are quicker, since they need no answer.
    #[inline(always)]
    #[track_caller]
    pub fn combine<O: Operator>(self, index: usize, value: T, _operator: O) {
        let combine = Combine::of::<O, T>();
        if combine.is_checked() {
            O::apply(self.fetch_add(index, value), value);
        } else {
            // SAFETY: as in `by_width`.
            unsafe { arch::atomic_combine(self.0.address(index), value, combine) }
        }
    }
}
