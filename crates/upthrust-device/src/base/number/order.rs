//! The one order of numbers. Integers have their usual one. Among floats, -0 equals +0, and all NaNs are equal and above
//! infinity.
//!
//! It has three forms: a comparison, for merges and searches; a rank, for radix sorts and ranges; and a rank that can be
//! undone, for extremes.

use core::cmp::Ordering;

use bytemuck::{Pod, Zeroable};

use super::{Format, Number};

/// The order as a comparison.
#[inline(always)]
pub(super) fn compare<T: Number>(left: T, right: T) -> Ordering {
    if !T::FORMAT.is_float() {
        return left.partial_cmp(&right).unwrap_or(Ordering::Equal);
    }
    let is_nan = |number: T| number.partial_cmp(&number).is_none();
    // Written without branches, so that a test of the result needs only its own half.
    let is_less = |left: T, right: T| (left < right) | is_nan(right) & !is_nan(left);
    u8::from(is_less(right, left)).cmp(&u8::from(is_less(left, right)))
}

/// The sign bit of a number of that many bytes.
#[inline(always)]
const fn sign_bit(bytes: usize) -> u64 {
    1 << ((8 * bytes - 1) % 64)
}

/// All the bits of such a number.
#[inline(always)]
const fn all_bits(bytes: usize) -> u64 {
    sign_bit(bytes) | (sign_bit(bytes) - 1)
}

/// The number of values below a float, but for a NaN, which has all bits set.
#[inline(always)]
fn rank_of_float(bits: u64, format: Format) -> u64 {
    let bytes = format.bytes();
    let magnitude = bits & (sign_bit(bytes) - 1);
    let signed = if bits & sign_bit(bytes) == 0 { magnitude } else { magnitude.wrapping_neg() };
    if magnitude > format.infinity() { all_bits(bytes) } else { signed.wrapping_add(format.infinity()) }
}

/// The order of the numbers of some format, or its reverse.
///
/// Where a method takes a type, that must be the format's own if it is a float, and otherwise unsigned and of its size.
/// Kernels hold numbers as codes, from which their ranks are quick to find. An integer's code is its rank. A float's is
/// the float, since its rank would lose the sign of a zero and the payload of a NaN.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Order {
    /// The bits that are flipped in a rank.
    flipped: u64,
    format: Format,
    unused: u32,
}

impl Order {
    /// The order whose codes are the numbers as they are.
    pub const UNCODED: Self = Self::ascending(u64::FORMAT);

    /// From the least number to the greatest.
    pub const fn ascending(format: Format) -> Self {
        Self { flipped: if format.is_signed() { sign_bit(format.bytes()) } else { 0 }, format, unused: 0 }
    }

    /// From the greatest number to the least.
    pub const fn descending(format: Format) -> Self {
        Self { flipped: Self::ascending(format).flipped ^ all_bits(format.bytes()), format, unused: 0 }
    }

    /// The format of the numbers.
    #[inline(always)]
    pub fn format(self) -> Format {
        self.format
    }

    /// Whether any number differs from its code.
    #[inline(always)]
    pub fn encodes<T: Number>(self) -> bool {
        !T::FORMAT.is_float() && self.flipped != 0
    }

    /// A number's code.
    #[inline(always)]
    pub fn encode<T: Number>(self, number: T) -> T {
        if T::FORMAT.is_float() { number } else { T::from_bits(number.to_bits() ^ self.flipped) }
    }

    /// The number that has a code.
    #[inline(always)]
    pub fn decode<T: Number>(self, code: T) -> T {
        self.encode(code)
    }

    /// The rank of the number that has a code. Equal numbers have the same one, and it has no more bits than they have.
    #[inline(always)]
    pub fn rank_of_code<T: Number>(self, code: T) -> u64 {
        let bytes = size_of::<T>();
        if T::FORMAT.is_float() {
            (rank_of_float(code.to_bits(), T::FORMAT) ^ self.flipped) & all_bits(bytes)
        } else {
            code.to_bits()
        }
    }

    /// A code whose rank has all bits set.
    #[inline(always)]
    pub fn last_code<T: Number>(self) -> T {
        let bytes = size_of::<T>();
        T::from_bits(if T::FORMAT.is_float() && self.flipped != 0 {
            sign_bit(bytes) | T::FORMAT.infinity()
        } else {
            !0
        })
    }

    /// The rank of a number, given its bits. Any beyond the format's are ignored.
    #[inline(always)]
    pub fn rank(self, bits: u64) -> u64 {
        let bytes = self.format.bytes();
        (if self.format.is_float() { rank_of_float(bits, self.format) } else { bits & all_bits(bytes) }) ^ self.flipped
    }

    /// The same, in fewer steps, of bits that are in an unsigned integer of the format's size.
    #[inline(always)]
    pub fn rank_of_bits<T: Number>(self, bits: T) -> u64 {
        Self { format: self.format.sized::<T>(), ..self }.rank(bits.to_bits()) & all_bits(size_of::<T>())
    }

    /// The canonical number that has a rank. The type must be the format's own.
    #[inline(always)]
    pub fn number_at<T: Number>(self, rank: u64) -> T {
        let (bytes, rank) = (size_of::<T>(), (rank ^ self.flipped) & all_bits(size_of::<T>()));
        if !T::FORMAT.is_float() {
            return T::from_bits(rank);
        }
        let sign = if rank < T::FORMAT.infinity() { sign_bit(bytes) } else { 0 };
        T::FORMAT.canonical(T::from_bits(rank.abs_diff(T::FORMAT.infinity()).min(sign_bit(bytes) - 1) | sign))
    }

    /// The float that has a rank, which must not be a NaN's.
    #[inline(always)]
    pub fn float_at(self, rank: u64) -> f64 {
        let (infinity, rank) = (self.format.infinity(), rank ^ self.flipped);
        let magnitude = self.format.float_value(rank.abs_diff(infinity));
        if rank < infinity { -magnitude } else { magnitude }
    }
}

/// The order in which numbers win an extreme, as unsigned ranks that can be undone: first the NaNs, and then the rest
/// from the least or from the greatest. It also parts what is equal, -0 below +0 and NaNs by their bits, so the winner
/// does not depend on where it lies. A type need only have the format's size.
#[derive(Clone, Copy)]
pub(super) struct Precedence {
    pub format: Format,
    pub is_descending: bool,
}

impl Precedence {
    #[inline(always)]
    pub fn rank<T: Number>(self, number: T) -> T {
        T::from_bits((self.magnitude_flipped(number).to_bits() ^ self.flipped::<T>()).wrapping_add(self.nans::<T>()))
    }

    #[inline(always)]
    pub fn unrank<T: Number>(self, rank: T) -> T {
        self.magnitude_flipped(T::from_bits(rank.to_bits().wrapping_sub(self.nans::<T>()) ^ self.flipped::<T>()))
    }

    /// Makes a float order as a signed integer does, with NaNs at both ends. It is its own inverse.
    #[inline(always)]
    fn magnitude_flipped<T: Number>(self, number: T) -> T {
        let (bits, sign) = (number.to_bits(), sign_bit(size_of::<T>()));
        let magnitude = if self.format.is_float_of::<T>() { sign - 1 } else { 0 };
        T::from_bits(if bits & sign == 0 { bits } else { bits ^ magnitude })
    }

    #[inline(always)]
    fn flipped<T>(self) -> u64 {
        let sign = if self.format.is_signed() || self.format.is_float() { sign_bit(size_of::<T>()) } else { 0 };
        if self.is_descending { !sign } else { sign }
    }

    /// The number of NaNs at each end. Adding it takes those at the back round to the front.
    #[inline(always)]
    fn nans<T>(self) -> u64 {
        if self.format.is_float_of::<T>() {
            sign_bit(size_of::<T>()) - 1 - self.format.sized::<T>().infinity()
        } else {
            0
        }
    }
}

impl Format {
    /// The same bits for all numbers that sort as equal: +0 for either zero, and one quiet NaN for them all. `T` need only
    /// have the format's size.
    #[inline(always)]
    pub fn canonical<T: Number>(self, number: T) -> T {
        if self.is_float_of::<T>() { T::from_bits(self.sized::<T>().canonical_bits(number.to_bits())) } else { number }
    }

    /// The same, of a number's bits.
    #[inline(always)]
    pub fn canonical_bits(self, bits: u64) -> u64 {
        match bits & !sign_bit(self.bytes()) {
            _ if !self.is_float() => bits,
            0 => 0,
            magnitude if magnitude > self.infinity() => self.infinity() | self.infinity() >> 1,
            _ => bits,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Groups of equal floats, from the least.
    fn ladder<T: Number + num_traits::Float>() -> Vec<Vec<T>> {
        let (tiny, bytes) = (T::from_bits(1), size_of::<T>());
        let above = [tiny, T::min_positive_value(), T::one(), T::max_value(), T::infinity()];
        let least_nan = T::FORMAT.infinity() + 1;
        let nans = [least_nan, sign_bit(bytes) - 1, sign_bit(bytes) + least_nan, !0];
        let mut groups = Vec::from_iter(above.iter().rev().map(|&float| vec![-float]));
        groups.push(vec![-T::zero(), T::zero()]);
        groups.extend(above.map(|float| vec![float]));
        groups.push(nans.map(T::from_bits).into());
        groups
    }

    fn check_forms<T: Number + num_traits::Float>() {
        let (up, down) = (Order::ascending(T::FORMAT), Order::descending(T::FORMAT));
        let floats = Vec::from_iter(
            (0..).zip(ladder::<T>()).flat_map(|(step, group)| group.into_iter().map(move |float| (step, float))),
        );
        for &(step, float) in &floats {
            assert_eq!(up.rank(float.to_bits()), up.rank_of_code(float));
            assert!(float.is_nan() || float.to_f64() == Some(up.float_at(up.rank_of_code(float))));
            for &(other_step, other) in &floats {
                let expected = Ord::cmp(&step, &other_step);
                assert_eq!(float.sort_cmp(&other), expected);
                assert_eq!(up.rank_of_code(float).cmp(&up.rank_of_code(other)), expected);
                assert_eq!(down.rank_of_code(other).cmp(&down.rank_of_code(float)), expected);
                for is_descending in [false, true] {
                    let precedence = Precedence { format: T::FORMAT, is_descending };
                    let beats = if is_descending { float > other } else { float < other };
                    let wins = precedence.rank(float).to_bits() < precedence.rank(other).to_bits();
                    assert!(wins || !(beats || float.is_nan() && !other.is_nan()));
                    assert_eq!(precedence.unrank(precedence.rank(float)).to_bits(), float.to_bits());
                }
            }
        }
        assert_eq!([up, down].map(|order| order.rank_of_code(order.last_code::<T>())), [all_bits(size_of::<T>()); 2]);
    }

    #[test]
    fn the_three_forms_agree() {
        check_forms::<f32>();
        check_forms::<f64>();
        #[cfg(feature = "half")]
        check_forms::<half::f16>();
        #[cfg(feature = "half")]
        check_forms::<half::bf16>();
    }
}
