//! Exact sums of integers, in types that no sequence can overflow.

use core::marker::PhantomData;
use core::ops::Add;

use bytemuck::{Pod, Zeroable};

use super::{Format, Number, Value};

/// The most items that a subtotal can hold.
pub const SUBTOTAL_ITEMS: usize = 1 << 15;

/// How items are added up exactly.
pub trait Summation<Item>: Value {
    /// The sum of up to [`SUBTOTAL_ITEMS`] items, which may be narrower than the total.
    type Subtotal: Copy + Default + Into<Self::Total>;
    /// An integer in two's complement, whose lowest word comes first.
    type Total: Value + Pod + Default + Add<Output = Self::Total>;
    type Output: Value;

    fn add(&self, subtotal: Self::Subtotal, item: Item) -> Self::Subtotal;
    /// The result, if it fits.
    fn narrow(&self, total: Self::Total) -> Option<Self::Output>;
}

/// The sum of integers of type `T`.
#[derive(Clone, Copy)]
pub struct OfItems<T>(pub PhantomData<T>);

/// A subtotal, in the fields that suit the items' size. The compiler drops the others.
#[derive(Clone, Copy, Default)]
pub struct Subtotal {
    /// Of items of up to 16 bits.
    narrow: i32,
    /// Of items of 32 bits, the sum of their high halves and their own sum, wrapped. Together these give the exact sum,
    /// at less cost to a CPU's vectors than widening each item.
    high_halves: i32,
    wrapped: u32,
    /// Of items of 64 bits.
    wide: i128,
}

impl From<Subtotal> for i128 {
    #[inline(always)]
    fn from(Subtotal { narrow, high_halves, wrapped, wide }: Subtotal) -> Self {
        let high = i64::from(high_halves) << 16;
        Self::from(i64::from(narrow) + high + i64::from(wrapped.wrapping_sub(high as u32))) + wide
    }
}

impl<T: Number> Summation<T> for OfItems<T> {
    type Subtotal = Subtotal;
    type Total = i128;
    type Output = T;

    #[inline(always)]
    fn add(&self, mut sum: Subtotal, item: T) -> Subtotal {
        const { assert!(SUBTOTAL_ITEMS * u16::MAX as usize <= i32::MAX as usize) };
        let extended = T::FORMAT.extend(item);
        // Only `wrapped` can wrap, but a check would stop the loop from being vectorised.
        match size_of::<T>() {
            1 | 2 => sum.narrow = sum.narrow.wrapping_add(extended as i32),
            4 => {
                let high = if T::FORMAT.is_signed() { extended as i32 >> 16 } else { (extended as u32 >> 16) as i32 };
                sum.high_halves = sum.high_halves.wrapping_add(high);
                sum.wrapped = sum.wrapped.wrapping_add(extended as u32);
            }
            _ => sum.wide = sum.wide.wrapping_add(T::FORMAT.value_of(extended)),
        }
        sum
    }

    #[inline(always)]
    fn narrow(&self, total: i128) -> Option<T> {
        T::FORMAT.narrow(total)
    }
}

/// A signed integer of 192 bits, which holds any sum of products of 64-bit integers. The lowest word comes first.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Wide192([u64; 3]);

impl Wide192 {
    #[inline(always)]
    fn new(low: u128, high: u64) -> Self {
        Self([low as u64, (low >> 64) as u64, high])
    }

    #[inline(always)]
    fn low(self) -> u128 {
        u128::from(self.0[1]) << 64 | u128::from(self.0[0])
    }
}

impl Add for Wide192 {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let (low, carry) = self.low().overflowing_add(other.low());
        Self::new(low, self.0[2].wrapping_add(other.0[2]).wrapping_add(carry.into()))
    }
}

/// The sum of the products of pairs of integers of some format, whose bits are extended to 64.
#[derive(Clone, Copy)]
pub struct OfProducts(pub Format);

impl Summation<(usize, usize)> for OfProducts {
    type Subtotal = Wide192;
    type Total = Wide192;
    type Output = u64;

    #[inline(always)]
    fn add(&self, subtotal: Wide192, (left, right): (usize, usize)) -> Wide192 {
        let product = self.0.value_of(left as u64).wrapping_mul(self.0.value_of(right as u64));
        // Only a product of unsigned integers can set the top bit without being negative.
        subtotal + Wide192::new(product as u128, if self.0.is_signed() { (product >> 127) as u64 } else { 0 })
    }

    #[inline(always)]
    fn narrow(&self, total: Wide192) -> Option<u64> {
        // Half of a signed range is below zero. Moved up by that, a total that fits has no bits beyond the format's.
        let bits = 8 * self.0.bytes() as u32;
        let Wide192([low, middle, high]) = total + Wide192([u64::from(self.0.is_signed()) << (bits - 1), 0, 0]);
        (middle | high == 0 && low >> (bits - 1) <= 1).then_some(total.0[0])
    }
}
