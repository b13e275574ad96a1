//! The floats of 16 bits. They are stored as they are, and all arithmetic on them is done in `f32`.

use super::{Format, Number};
use crate::base::Sealed;

/// The value of a `bf16`, or else of an `f16`.
#[inline(always)]
pub(super) fn widen(bits: u16, is_brain_float: bool) -> f32 {
    if is_brain_float {
        return f32::from_bits(u32::from(bits) << 16);
    }
    // The half crate would convert in software on a GPU. The compiler's own `f16` takes one instruction.
    #[cfg(target_arch = "nvptx64")]
    return f16::from_bits(bits) as f32;
    #[cfg(not(target_arch = "nvptx64"))]
    half::f16::from_bits(bits).to_f32()
}

/// The bits of the nearest `bf16`, or else of the nearest `f16`. A tie goes to the even one.
#[inline(always)]
pub(super) fn narrow(value: f32, is_brain_float: bool) -> u16 {
    if is_brain_float {
        // The oldest supported GPUs have no instruction for this. Rounding could turn a NaN into an infinity.
        let bits = value.to_bits();
        let rounded = if value.is_nan() { bits | 1 << 22 } else { bits.wrapping_add(0x7FFF + (bits >> 16 & 1)) };
        return (rounded >> 16) as u16;
    }
    #[cfg(target_arch = "nvptx64")]
    return (value as f16).to_bits();
    #[cfg(not(target_arch = "nvptx64"))]
    half::f16::from_f32(value).to_bits()
}

macro_rules! halves {
    ($($half:ty: $class:ident),*) => {$(
        impl Sealed for $half {}

        impl Number for $half {
            type Wide = f64;
            type Accumulator = f32;
            const FORMAT: Format = Format::of::<Self>(Format::$class);

            #[inline(always)]
            fn to_accumulator(self) -> f32 {
                widen(self.to_bits(), Self::FORMAT.is_brain_float())
            }

            #[inline(always)]
            fn from_accumulator(total: f32) -> Self {
                Self::from_bits(narrow(total, Self::FORMAT.is_brain_float()))
            }

            #[inline(always)]
            fn wrapping_sum(self, other: Self) -> Self {
                Self::from_accumulator(self.to_accumulator() + other.to_accumulator())
            }

            #[inline(always)]
            fn wrapping_difference(self, other: Self) -> Self {
                Self::from_accumulator(self.to_accumulator() - other.to_accumulator())
            }

            #[inline(always)]
            fn to_bits(self) -> u64 {
                <$half>::to_bits(self).into()
            }

            #[inline(always)]
            fn from_bits(bits: u64) -> Self {
                <$half>::from_bits(bits as u16)
            }
        }
    )*};
}

halves!(half::f16: FLOAT, half::bf16: BRAIN_FLOAT);

#[test]
fn brain_floats_round_as_the_half_crate_rounds_them() {
    for high in 0..=u32::from(u16::MAX) {
        for value in [0, 1, 0x7FFF, 0x8000, 0x8001, 0xFFFF].map(|low| f32::from_bits(high << 16 | low)) {
            assert_eq!(narrow(value, true), half::bf16::from_f32(value).to_bits(), "{value}");
        }
    }
}
