//! The types that can be stored, and the order and the built-in operators of numbers.

mod format;
#[cfg(feature = "half")]
mod halves;
mod key;
mod operator;
mod order;

use core::cmp::Ordering;
use core::ops::{Add, Sub};

use bytemuck::{NoUninit, Pod};
pub use format::Format;
pub use key::{OrdKey, SortKey};
pub use operator::{Combine, Max, Min, Operator, Sum, WrappingSum};
pub use order::Order;

use super::Sealed;

/// A type that can be stored on a device or passed to a pipeline by value: any [`bytemuck::Pod`], or `bool`.
///
/// ```
/// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
/// #[repr(C)]
/// struct Particle { position: [f32; 3], charge: i32 }
///
/// let particles = upthrust::DeviceVec::<Particle>::zeroed(&upthrust::Device::cpu(), 10)?;
/// # Ok::<(), upthrust::Error>(())
/// ```
pub trait Item: NoUninit + Send + Sync {}

impl<T: NoUninit + Send + Sync> Item for T {}

/// A primitive integer of up to 64 bits, `f32` or `f64`; and with the `half` feature, `f16` or `bf16`.
///
/// The built-in sums of those two, and a pipeline's `sum` and `scatter_reduce`, are taken in `f32`, and each result is
/// rounded once. An operator that a pipeline is given works on its items' own type.
pub trait Number: Item + Pod + PartialOrd + num_traits::NumCast + Sealed {
    /// The 64-bit type of the same kind, in which widened sums are kept.
    type Wide: Number;

    /// Compares in the order of the built-in sorts, merges, searches and groups. Among floats, -0 equals +0, and all NaNs
    /// are equal and above infinity. Give it to a pipeline's `sort_by`, `merge_by` or `min_by` to agree with those.
    ///
    /// ```
    /// use upthrust::Number;
    ///
    /// assert!((-0.0f32).sort_cmp(&0.0).is_eq());
    /// assert!((-f64::NAN).sort_cmp(&f64::INFINITY).is_gt());
    /// ```
    #[inline(always)]
    fn sort_cmp(&self, other: &Self) -> Ordering {
        order::compare(self.to_accumulator(), other.to_accumulator())
    }

    /// The type in which its sums are taken: `f32` for a float of 16 bits, and otherwise its own.
    #[doc(hidden)]
    type Accumulator: Number;
    #[doc(hidden)]
    const FORMAT: Format;
    #[doc(hidden)]
    fn to_accumulator(self) -> Self::Accumulator;
    #[doc(hidden)]
    fn from_accumulator(total: Self::Accumulator) -> Self;
    #[doc(hidden)]
    fn wrapping_sum(self, other: Self) -> Self;
    #[doc(hidden)]
    fn wrapping_difference(self, other: Self) -> Self;
    /// The bits, extended with zeros.
    #[doc(hidden)]
    fn to_bits(self) -> u64;
    #[doc(hidden)]
    fn from_bits(bits: u64) -> Self;
}

/// A primitive integer of up to 64 bits. Any of them can be an index or a count; a negative one is an error.
pub trait Integer: Number {}

macro_rules! numbers {
    ($class:ident, $wide:ty, $sum:ident, $difference:ident: $($number:ty as $bits:ty),*) => {$(
        impl Sealed for $number {}

        impl Number for $number {
            type Wide = $wide;
            type Accumulator = Self;
            const FORMAT: Format = Format::of::<Self>(Format::$class);

            #[inline(always)]
            fn to_accumulator(self) -> Self {
                self
            }

            #[inline(always)]
            fn from_accumulator(total: Self) -> Self {
                total
            }

            #[inline(always)]
            fn wrapping_sum(self, other: Self) -> Self {
                self.$sum(other)
            }

            #[inline(always)]
            fn wrapping_difference(self, other: Self) -> Self {
                self.$difference(other)
            }

            #[inline(always)]
            fn to_bits(self) -> u64 {
                <$bits>::from_ne_bytes(self.to_ne_bytes()).into()
            }

            #[inline(always)]
            fn from_bits(bits: u64) -> Self {
                Self::from_ne_bytes((bits as $bits).to_ne_bytes())
            }
        }
    )*};
}

numbers!(UNSIGNED, u64, wrapping_add, wrapping_sub: u8 as u8, u16 as u16, u32 as u32, u64 as u64, usize as u64);
numbers!(SIGNED, i64, wrapping_add, wrapping_sub: i8 as u8, i16 as u16, i32 as u32, i64 as u64, isize as u64);
numbers!(FLOAT, f64, add, sub: f32 as u32, f64 as u64);

macro_rules! integers {
    ($($integer:ty),*) => {$(impl Integer for $integer {})*};
}
integers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);
