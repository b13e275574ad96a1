//! The types that can be stored, and the built-in operators on numbers.

use core::ops::{Add, Sub};

use bytemuck::{NoUninit, Pod, Zeroable};

use crate::sealed::Sealed;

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

    #[inline(always)]
    fn sign_bit<T>(self) -> u64 {
        u64::from(self.is_signed()) << (8 * size_of::<T>() - 1)
    }

    /// The 64-bit value of an integer of this format, whose bits are in the unsigned `T`.
    #[inline(always)]
    pub fn extend<T: Number>(self, value: T) -> u64 {
        let sign = self.sign_bit::<T>();
        (value.to_bits() ^ sign).wrapping_sub(sign)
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

/// A built-in operator on numbers: [`Sum`], [`Min`] or [`Max`].
///
/// ```
/// use upthrust::prelude::*;
///
/// assert_eq!(Sum::apply(200u8, 100), 44);
/// assert_eq!(Min::apply(0.0f32, -0.0).to_bits(), (-0.0f32).to_bits());
/// ```
pub trait Operator: Copy + Send + Sync + Sealed {
    #[doc(hidden)]
    const KIND: u32;

    /// The operator as a function, for a pipeline: `items.inclusive_scan(Sum::apply)`.
    #[inline(always)]
    fn apply<T: Number>(left: T, right: T) -> T {
        Combine::of::<Self, T>().apply(left, right)
    }
}

macro_rules! operators {
    ($($(#[$doc:meta])* $name:ident = $kind:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
        #[repr(C)]
        pub struct $name;

        impl Sealed for $name {}

        impl Operator for $name {
            const KIND: u32 = Combine::$kind;
        }
    )*};
}

operators! {
    /// Addition. Integers wrap.
    Sum = SUM;
    /// The lesser of two numbers. Floats are ordered as by `total_cmp`.
    Min = MIN;
    /// The greater of two numbers. Floats are ordered as by `total_cmp`.
    Max = MAX;
}

/// An [`Operator`] and the format of its operands, known at run time.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Combine {
    pub(crate) kind: u32,
    pub(crate) format: Format,
}

impl Combine {
    pub(crate) const SUM: u32 = 0;
    pub(crate) const MIN: u32 = 1;
    pub(crate) const MAX: u32 = 2;

    /// `O` on numbers of type `T`.
    pub const fn of<O: Operator, T: Number>() -> Self {
        Self { kind: O::KIND, format: T::FORMAT }
    }

    /// Whether the operator is [`Sum`].
    #[inline(always)]
    pub fn is_sum(self) -> bool {
        self.kind == Self::SUM
    }

    /// The format of the operands.
    pub fn format(self) -> Format {
        self.format
    }

    /// Applies the operator.
    #[inline(always)]
    pub fn apply<T: Number>(self, left: T, right: T) -> T {
        match self.is_sum() {
            true => left.wrapping_sum(right),
            false if self.rank(right).to_bits() < self.rank(left).to_bits() => right,
            false => left,
        }
    }

    /// For [`Min`] or [`Max`], bits whose unsigned order puts the winner first. `T` need only have the format's size.
    #[inline(always)]
    pub fn rank<T: Number>(self, value: T) -> T {
        T::from_bits(self.magnitude_flipped(value).to_bits() ^ self.order_mask::<T>())
    }

    /// Undoes [`Self::rank`].
    #[inline(always)]
    pub fn unrank<T: Number>(self, rank: T) -> T {
        self.magnitude_flipped(T::from_bits(rank.to_bits() ^ self.order_mask::<T>()))
    }

    /// Makes a float order as a signed integer does, which is as `total_cmp` has it. It is its own inverse.
    #[inline(always)]
    fn magnitude_flipped<T: Number>(self, value: T) -> T {
        let (bits, sign) = (value.to_bits(), 1 << (8 * size_of::<T>() - 1));
        let magnitude = if self.format.is_float() && size_of::<T>() >= 4 { sign - 1 } else { 0 };
        T::from_bits(if bits & sign == 0 { bits } else { bits ^ magnitude })
    }

    #[inline(always)]
    fn order_mask<T>(self) -> u64 {
        let sign = u64::from(self.format.class != Format::UNSIGNED) << (8 * size_of::<T>() - 1);
        if self.kind == Self::MAX { !sign } else { sign }
    }
}
