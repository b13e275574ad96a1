//! Division by a multiplication, since a GPU has no integer divider.

use bytemuck::NoUninit;

/// A divisor prepared on the host, for dividends below 2^63. Views index memory by its quotients, so it is not `Pod`,
/// which would let safe code forge one.
#[derive(Clone, Copy, Debug, NoUninit)]
#[repr(C)]
pub struct Divisor {
    divisor: usize,
    multiplier: u64,
    shift: u64,
}

impl Divisor {
    /// Division by one.
    pub const ONE: Self = Self::new(1);

    /// Prepares a divisor from 1 to 2^63, and panics for any other.
    pub const fn new(divisor: usize) -> Self {
        assert!(divisor >= 1 && divisor <= 1 << 63, "the divisor is out of range");
        let shift = divisor.next_power_of_two().trailing_zeros();
        let multiplier = (1u128 << (63 + shift)).div_ceil(divisor as u128) as u64;
        Self { divisor, multiplier, shift: shift as u64 }
    }

    /// The divisor itself.
    #[inline(always)]
    pub fn get(self) -> usize {
        self.divisor
    }

    /// The quotient and the remainder.
    #[inline(always)]
    pub fn divide(self, dividend: usize) -> (usize, usize) {
        let high = ((u128::from((dividend as u64) << 1) * u128::from(self.multiplier)) >> 64) as usize;
        let quotient = high >> self.shift;
        (quotient, dividend - quotient * self.divisor)
    }
}

#[cfg(test)]
mod tests {
    use super::Divisor;

    #[test]
    fn agrees_with_division_around_every_power_of_two() {
        let awkward = || (1..63).flat_map(|bits| [(1usize << bits) - 1, 1 << bits, (1 << bits) + 1, 3 << (bits - 1)]);
        for divisor in awkward() {
            for dividend in awkward().chain([0, divisor - 1, isize::MAX as usize]) {
                assert_eq!(Divisor::new(divisor).divide(dividend), (dividend / divisor, dividend % divisor));
            }
        }
    }
}
