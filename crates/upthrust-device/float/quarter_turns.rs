//! Takes whole quarter turns out of an angle.

use core::f64::consts::FRAC_2_PI;

use crate::real::Real;

/// π/2 as a sum of three. Each is rounded down, so that all are positive and an angle of -0 keeps its sign.
const NARROW_HALF_PI: [f32; 3] = [core::f32::consts::FRAC_PI_2.next_down(), 7.5497894e-8, 5.3903025e-15];
const WIDE_HALF_PI: [f64; 3] = [core::f64::consts::FRAC_PI_2, 6.123233995736765e-17, 1.0828566739219139e-32];

/// The binary digits of 2/π, after a word of zeros for those before the point.
static TWO_OVER_PI: [u64; 20] = [
    0x0000_0000_0000_0000,
    0xA2F9_836E_4E44_1529,
    0xFC27_57D1_F534_DDC0,
    0xDB62_9599_3C43_9041,
    0xFE51_63AB_DEBB_C561,
    0xB724_6E3A_424D_D2E0,
    0x0649_2EEA_09D1_921C,
    0xFE1D_EB1C_B129_A73E,
    0xE882_35F5_2EBB_4484,
    0xE99C_7026_B45F_7E41,
    0x3991_D639_8353_39F4,
    0x9C84_5F8B_BDF9_283B,
    0x1FF8_97FF_DE05_980F,
    0xEF2F_118B_5A0A_6D1F,
    0x6D36_7ECF_27CB_09B7,
    0x4F46_3F66_9E5F_EA2D,
    0x7527_BAC7_EBE5_F17B,
    0x3D07_39F7_8A52_92EA,
    0x6BFB_5FB1_1F8D_5D08,
    0x5603_3046_FC7B_6BAB,
];
/// π/4, times 2⁶⁴.
const QUARTER_PI: u64 = 0xC90F_DAA2_2168_C235;

/// Below this size, the count of [`reduce`] is near enough for the polynomials' margin, and three parts of π/2 have
/// digits enough. A NaN is not huge.
#[inline(always)]
pub fn is_huge<F: Real>(angle: F) -> bool {
    angle.abs() >= F::power_of_two(if F::IS_NARROW { 17 } else { 40 })
}

/// The angle that is left, of about π/4 at most, and the number of quarter turns, of which only two bits are right.
#[inline(always)]
pub fn reduce<F: Real>(angle: F) -> (F, i32) {
    let (turns, count) = angle.nearest_to_product(F::of(FRAC_2_PI));
    let part = |k: usize| if F::IS_NARROW { F::of_narrow(NARROW_HALF_PI[k]) } else { F::of(WIDE_HALF_PI[k]) };
    (turns.mul_add(-part(2), turns.mul_add(-part(1), turns.mul_add(-part(0), angle))), count)
}

/// The same for a huge angle, by Payne and Hanek's method: of the digits of 2/π, the early ones give only whole turns,
/// and the late ones are too small to matter. So the significand is multiplied by a window of 192 of them, in integers.
#[inline(always)]
pub fn reduce_huge<F: Real>(angle: F) -> (F, i32) {
    if angle.abs() == F::INFINITY {
        return (F::NAN, 0);
    }
    let (bits, leading_one) = (angle.abs().bits(), 1 << F::FRACTION_BITS);
    let significand = u128::from(bits & (leading_one - 1) | leading_one);
    let last_place = (bits >> F::FRACTION_BITS) as i32 - F::BIAS - F::FRACTION_BITS;

    // The window starts at the digit that is worth two quarter turns. The `min` only spares a check of the index.
    let start = (last_place + 62) as usize;
    let (first, offset) = ((start / 64).min(TWO_OVER_PI.len() - 4), start % 64);
    let times_word = |k: usize| {
        significand * u128::from(TWO_OVER_PI[first + k] << offset | TWO_OVER_PI[first + k + 1] >> 1 >> (63 - offset))
    };
    // These are the quarter turns, with two bits before the point. The high word is enough for an `f32`, and the
    // registers that this saves are saved in every kernel that might call it.
    let turns = (times_word(0) << 64).wrapping_add(times_word(1));
    let turns = if F::IS_NARROW { turns >> 64 << 64 } else { turns.wrapping_add(times_word(2) >> 64) };
    let (count, fraction) = ((turns.wrapping_add(1 << 125) >> 126) as i32, (turns << 2) as i128);

    // No float is within 2⁻⁶³ of a whole number of quarter turns, so the high word has a bit that is set.
    let magnitude = fraction.unsigned_abs();
    let (high, low) = ((magnitude >> 64) as u64, magnitude as u64);
    let zeros = (high | 1).leading_zeros();
    let digits = (u128::from(high << zeros | low >> 1 >> (63 - zeros)) * u128::from(QUARTER_PI)) >> 64;
    let left = F::of_u64(digits as u64).shifted(-63 - zeros as i32);
    let left = if fraction < 0 { -left } else { left };
    if angle < F::ZERO { (-left, -count) } else { (left, count) }
}
