//! The built-in operators.

use bytemuck::{Pod, Zeroable};

use super::order::Precedence;
use super::{Format, Number};
use crate::base::Sealed;

/// A built-in operator on numbers: [`Sum`], [`WrappingSum`], [`Min`] or [`Max`].
///
/// ```
/// use upthrust::prelude::*;
///
/// assert_eq!((Sum::apply(20u8, 100), WrappingSum::apply(200u8, 100)), (120, 44));
/// assert!(Min::apply(1.0, f32::NAN).is_nan());
/// ```
pub trait Operator: Copy + Send + Sync + Sealed {
    #[doc(hidden)]
    const KIND: u32;

    /// The operator as a function, for a pipeline: `items.inclusive_scan(Sum::apply)`.
    ///
    /// # Panics
    /// `Sum::apply` panics, in every profile, where two integers' sum does not fit. A pipeline also gives it partial
    /// totals that it does not return, so keep those in range too, or use [`sum`](crate::prelude::Summaries::sum).
    #[inline(always)]
    #[track_caller]
    fn apply<T: Number>(left: T, right: T) -> T {
        let combine = Combine::of::<Self, T>();
        assert!(!combine.is_checked() || T::FORMAT.wrap_of_sum(left, right) == 0, "an integer sum overflows");
        combine.apply(left, right)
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
    /// Addition. An integer total that a call returns is right, or else the call fails with
    /// [`Cause::Overflow`](crate::prelude::Cause::Overflow) at the first place in its result that does not fit.
    ///
    /// ```
    /// use upthrust::{Cause, Device, DeviceVec, Sum};
    ///
    /// let steps = DeviceVec::from_slice(&Device::best()?, &[100i8, 100, -100])?;
    /// assert_eq!(steps.reduce(Sum)?, Some(100));
    /// assert_eq!(steps.inclusive_scan(Sum)?.to_vec().unwrap_err().bad_data(), Some((Cause::Overflow, 1)));
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    Sum = SUM;
    /// Addition in which integers wrap around, as in a checksum. On floats it is [`Sum`].
    ///
    /// ```
    /// use upthrust::{Device, DeviceVec, WrappingSum};
    ///
    /// assert_eq!(DeviceVec::from_slice(&Device::best()?, &[200u8, 100])?.reduce(WrappingSum)?, Some(44));
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    WrappingSum = WRAPPING_SUM;
    /// The lesser of two numbers, or a NaN if either is one. Of zeros with both signs, it gives -0.
    Min = MIN;
    /// The greater of two numbers, or a NaN if either is one. Of zeros with both signs, it gives +0.
    Max = MAX;
}

/// An [`Operator`] and the format of its operands, known at run time.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
// It is passed as one word. If it could straddle two words of a pipeline's arguments, it would go through local memory.
#[repr(C, align(8))]
pub struct Combine {
    pub(crate) kind: u32,
    pub(crate) format: Format,
}

impl Combine {
    pub(crate) const SUM: u32 = 0;
    pub(crate) const WRAPPING_SUM: u32 = 1;
    pub(crate) const MIN: u32 = 2;
    pub(crate) const MAX: u32 = 3;

    /// `O` on numbers of type `T`.
    pub const fn of<O: Operator, T: Number>() -> Self {
        Self { kind: O::KIND, format: T::FORMAT }
    }

    /// Whether the operator is [`Sum`] or [`WrappingSum`].
    #[inline(always)]
    pub fn is_sum(self) -> bool {
        self.kind <= Self::WRAPPING_SUM
    }

    /// Whether a result can overflow: the operator is [`Sum`], on integers.
    #[inline(always)]
    pub const fn is_checked(self) -> bool {
        self.kind == Self::SUM && !self.format.is_float()
    }

    /// The format of the operands.
    #[inline(always)]
    pub fn format(self) -> Format {
        self.format
    }

    /// The same operator, on the 64-bit numbers of the same kind.
    #[inline(always)]
    pub fn widened(self) -> Self {
        Self { format: if self.format.is_float() { f64::FORMAT } else { self.format.sized::<u64>() }, ..self }
    }

    /// The bits of the float that changes no other, if the operands are floats.
    #[inline(always)]
    pub fn float_identity(self) -> u64 {
        self.format.float_bits(match self.kind {
            Self::MIN => f64::INFINITY,
            Self::MAX => f64::NEG_INFINITY,
            _ => -0.0,
        })
    }

    /// Applies the operator. Sums wrap.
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
        self.precedence().rank(value)
    }

    /// Undoes [`Self::rank`].
    #[inline(always)]
    pub fn unrank<T: Number>(self, rank: T) -> T {
        self.precedence().unrank(rank)
    }

    #[inline(always)]
    fn precedence(self) -> Precedence {
        Precedence { format: self.format, is_descending: self.kind == Self::MAX }
    }
}
