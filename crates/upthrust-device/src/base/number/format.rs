//! What a kernel knows of its numbers when their type is chosen at run time.

use bytemuck::{Pod, Zeroable};

use super::Number;

/// Without 16-bit floats, the kernels are spared every test for them.
const HAS_HALVES: bool = cfg!(feature = "half");

/// Describes a [`Number`] at run time, so that one kernel serves several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Format {
    bytes: u16,
    class: u16,
}

impl Format {
    pub(super) const UNSIGNED: u16 = 0;
    pub(super) const SIGNED: u16 = 1;
    pub(super) const FLOAT: u16 = 2;
    /// `bf16`, which has the exponent of an `f32`.
    pub(super) const BRAIN_FLOAT: u16 = 3;

    #[inline(always)]
    pub(super) const fn of<T>(class: u16) -> Self {
        Self { bytes: size_of::<T>() as u16, class }
    }

    /// The same kind of number, with the size of `T`, which the compiler then knows.
    #[inline(always)]
    pub(crate) const fn sized<T>(self) -> Self {
        Self::of::<T>(self.class)
    }

    /// The number's size.
    pub const fn bytes(self) -> usize {
        self.bytes as usize
    }

    /// Whether it is a signed integer.
    pub const fn is_signed(self) -> bool {
        self.class == Self::SIGNED
    }

    /// Whether it is a float.
    pub const fn is_float(self) -> bool {
        self.class == Self::FLOAT || HAS_HALVES && self.class == Self::BRAIN_FLOAT
    }

    /// Whether it is `f16` or `bf16`.
    pub const fn is_half(self) -> bool {
        HAS_HALVES && self.bytes == 2 && self.is_float()
    }

    /// Whether it is `bf16`.
    pub const fn is_brain_float(self) -> bool {
        HAS_HALVES && self.class == Self::BRAIN_FLOAT
    }

    /// Whether it is a float, given that it has the size of `T`.
    #[inline(always)]
    pub(super) const fn is_float_of<T>(self) -> bool {
        size_of::<T>() >= if HAS_HALVES { 2 } else { 4 } && self.is_float()
    }

    /// The bits of infinity, if it is a float. Any greater magnitude is a NaN's.
    #[inline(always)]
    pub(super) const fn infinity(self) -> u64 {
        match self.bytes {
            8 => f64::INFINITY.to_bits(),
            2 if HAS_HALVES && self.is_brain_float() => 0x7F80,
            2 if HAS_HALVES => 0x7C00,
            _ => f32::INFINITY.to_bits() as u64,
        }
    }

    /// The value of a float of this format, given its bits.
    #[inline(always)]
    pub fn float_value(self, bits: u64) -> f64 {
        match self.bytes {
            4 => f32::from_bits(bits as u32).into(),
            #[cfg(feature = "half")]
            2 => super::halves::widen(bits as u16, self.is_brain_float()).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// The bits of a value, rounded to a float of this format. For one of 16 bits it is first rounded to an `f32`.
    #[inline(always)]
    pub fn float_bits(self, value: f64) -> u64 {
        match self.bytes {
            4 => (value as f32).to_bits().into(),
            #[cfg(feature = "half")]
            2 => super::halves::narrow(value as f32, self.is_brain_float()).into(),
            _ => value.to_bits(),
        }
    }

    /// Whether two numbers of this format are equal, as by `==`. Their bits are in an unsigned `T` of its size or
    /// wider.
    #[inline(always)]
    pub fn are_equal<T: Number>(self, left: T, right: T) -> bool {
        let (left, right) = (left.to_bits(), right.to_bits());
        match self.is_float() {
            true if size_of::<T>() >= 2 && self.is_half() => {
                let (left, right, magnitude) = (left as u16, right as u16, u16::MAX >> 1);
                ((left == right) | ((left | right) & magnitude == 0))
                    & (left & magnitude <= self.sized::<u16>().infinity() as u16)
            }
            true if size_of::<T>() == 8 && self.bytes == 8 => f64::from_bits(left) == f64::from_bits(right),
            true if size_of::<T>() >= 4 => f32::from_bits(left as u32) == f32::from_bits(right as u32),
            _ => left == right,
        }
    }

    /// The same, in fewer steps, where `T` has the format's size.
    #[inline(always)]
    pub fn are_equal_at_size<T: Number>(self, left: T, right: T) -> bool {
        self.sized::<T>().are_equal(left, right)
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
