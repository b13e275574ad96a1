//! The types that can be stored, and the order and the built-in operators of numbers.

mod key;
mod operator;
mod order;

use core::cmp::Ordering;
use core::ops::{Add, Sub};

use bytemuck::{NoUninit, Pod, Zeroable};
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

/// A primitive integer of up to 64 bits, `f32` or `f64`.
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
        order::compare(*self, *other)
    }

    #[doc(hidden)]
    const FORMAT: Format;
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

/// Describes a [`Number`] at run time, so that one kernel serves several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Format {
    bytes: u16,
    class: u16,
}

impl Format {
    const UNSIGNED: u16 = 0;
    const SIGNED: u16 = 1;
    const FLOAT: u16 = 2;

    /// The number's size.
    pub const fn bytes(self) -> usize {
        self.bytes as usize
    }

    /// Whether it is a signed integer.
    pub const fn is_signed(self) -> bool {
        self.class == Self::SIGNED
    }

    /// Whether it is `f32` or `f64`.
    pub const fn is_float(self) -> bool {
        self.class == Self::FLOAT
    }

    /// Whether two numbers of this format are equal, as by `==`. Their bits are in an unsigned `T` of its size or
    /// wider.
    #[inline(always)]
    pub fn are_equal<T: Number>(self, left: T, right: T) -> bool {
        let (left, right) = (left.to_bits(), right.to_bits());
        match self.is_float() {
            true if size_of::<T>() == 8 && self.bytes == 8 => f64::from_bits(left) == f64::from_bits(right),
            true if size_of::<T>() >= 4 => f32::from_bits(left as u32) == f32::from_bits(right as u32),
            _ => left == right,
        }
    }

    /// Whether an integer of this format, whose bits are in the unsigned `T`, is below zero.
    #[inline(always)]
    pub fn is_negative<T: Number>(self, value: T) -> bool {
        value.to_bits() & self.sign_bit::<T>() != 0
    }

    /// The sign bit of a signed integer, or else zero.
    #[inline(always)]
    pub(crate) fn sign_bit<T>(self) -> u64 {
        u64::from(self.is_signed()) << (8 * size_of::<T>() - 1)
    }

    /// Which way the wrapping sum of two integers of this format leaves its range: 1 past the greatest, -1 past the
    /// least, or 0 if it is right. `T` need only have the format's size.
    #[inline(always)]
    pub fn wrap_of_sum<T: Number>(self, left: T, right: T) -> i32 {
        // With its sign bit flipped, a signed integer is its distance from the least. Adding a negative number to that
        // carries unless it wraps.
        let place = T::from_bits(left.to_bits() ^ self.sign_bit::<T>());
        i32::from(place.wrapping_sum(right).to_bits() < place.to_bits()) - i32::from(self.is_negative(right))
    }

    /// The 64-bit value of an integer of this format, whose bits are in the unsigned `T`.
    #[inline(always)]
    pub fn extend<T: Number>(self, value: T) -> u64 {
        let sign = self.sign_bit::<T>();
        (value.to_bits() ^ sign).wrapping_sub(sign)
    }

    /// The value of an integer of this format, given its bits as [`Self::extend`] leaves them.
    #[inline(always)]
    pub fn value_of(self, extended: u64) -> i128 {
        if self.is_signed() { (extended as i64).into() } else { extended.into() }
    }

    /// The integer of this format that has a value, if there is one. `T` need only have the format's size.
    #[inline(always)]
    pub fn narrow<T: Number>(self, value: i128) -> Option<T> {
        let low = T::from_bits(value as u64);
        (self.value_of(self.extend(low)) == value).then_some(low)
    }
}

macro_rules! numbers {
    ($class:ident, $wide:ty, $sum:ident, $difference:ident: $($number:ty as $bits:ty),*) => {$(
        impl Sealed for $number {}

        impl Number for $number {
            type Wide = $wide;
            const FORMAT: Format = Format { bytes: size_of::<Self>() as u16, class: Format::$class };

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
