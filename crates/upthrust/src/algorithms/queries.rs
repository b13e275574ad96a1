//! Questions about numbers and flags, whose answers come to the host.

use std::ops::{Bound, RangeBounds};

use upthrust_device::internal::{Combine, Format, Order};

use super::{with_bits, with_float, with_float_or_bits};
use crate::kernels::{self, Interval};
use crate::{DeviceSlice, DeviceVec, Error, Max, Min, Number, Result, Sum};

/// Questions about numbers. Each waits for its answer. Floats are equal, and within a range, as by `==` and `<`; they
/// are sorted as by [`sort_cmp`](Number::sort_cmp). If there is a NaN, both extremes are NaN, at the first one's position.
///
/// ```
/// use upthrust::{Device, DeviceVec};
///
/// let digits = DeviceVec::from_slice(&Device::best()?, &[3, 1, 4, 1, 5])?;
/// assert_eq!((digits.min_max()?, digits.position_of_min()?), (Some((1, 5)), Some(1)));
/// assert_eq!((digits.count(1)?, digits.position(4)?, digits.dot(&digits)?), (2, Some(2), 52));
/// assert_eq!(digits.mismatch(&digits.reversed()?)?, Some(0));
/// assert_eq!(digits.compact(&digits.flags_in(2..5)?)?.to_vec()?, [3, 4]);
/// # Ok::<(), upthrust::Error>(())
/// ```
impl<T: Number> DeviceSlice<T> {
    /// The sum, which is zero if there are no items. An integer sum that does not fit is an error; see also
    /// [`widened_sum`](Self::widened_sum) and [`WrappingSum`](crate::WrappingSum).
    pub fn sum(&self) -> Result<T> {
        Ok(self.reduce(Sum)?.unwrap_or(T::zeroed()))
    }

    /// The least item.
    pub fn min(&self) -> Result<Option<T>> {
        self.reduce(Min)
    }

    /// The greatest item.
    pub fn max(&self) -> Result<Option<T>> {
        self.reduce(Max)
    }

    /// The least item and the greatest.
    pub fn min_max(&self) -> Result<Option<(T, T)>> {
        let bits = extremes(self.cast(), Combine::of::<Min, T>(), Combine::of::<Max, T>())?;
        Ok(bits.map(|(min, max)| (T::from_bits(min), T::from_bits(max))))
    }

    /// The first position of the least item.
    #[doc(alias("argmin", "min_element"))]
    pub fn position_of_min(&self) -> Result<Option<usize>> {
        extreme_position(self.cast(), T::FORMAT, false)
    }

    /// The first position of the greatest item.
    #[doc(alias("argmax", "max_element"))]
    pub fn position_of_max(&self) -> Result<Option<usize>> {
        extreme_position(self.cast(), T::FORMAT, true)
    }

    /// Both of those positions.
    pub fn positions_of_min_max(&self) -> Result<Option<(usize, usize)>> {
        extreme_positions(self.cast(), Combine::of::<Min, T>(), Combine::of::<Max, T>())
    }

    /// The number of items that equal `value`.
    pub fn count(&self, value: T) -> Result<usize> {
        count_within(self.cast(), interval(value..=value))
    }

    /// The first position of an item that equals `value`.
    #[doc(alias = "find")]
    pub fn position(&self, value: T) -> Result<Option<usize>> {
        first_within(self.cast(), interval(value..=value))
    }

    /// Whether any item equals `value`.
    pub fn contains(&self, value: T) -> Result<bool> {
        Ok(self.position(value)?.is_some())
    }

    /// The first position at which two slices differ, or at which only one has an item.
    pub fn mismatch(&self, other: &Self) -> Result<Option<usize>> {
        let common = self.len().min(other.len());
        let first = first_mismatch(self.slice(..common)?.cast(), other.slice(..common)?.cast(), T::FORMAT)?;
        Ok(first.or((self.len() != other.len()).then_some(common)))
    }

    /// Whether two slices have equal lengths and items.
    pub fn equals(&self, other: &Self) -> Result<bool> {
        Ok(self.mismatch(other)?.is_none())
    }

    /// The sum of the products of two equally long slices. For integers it is exact, or an error if it does not fit.
    #[doc(alias = "inner_product")]
    pub fn dot(&self, other: &Self) -> Result<T> {
        Error::unless_equal(self.len(), other.len())?;
        dot(self.cast(), other.cast(), T::FORMAT).map(T::from_bits)
    }

    /// Whether no item is less than the one before it.
    pub fn is_sorted(&self) -> Result<bool> {
        Ok(self.sorted_prefix_len()? == self.len())
    }

    /// The length of the longest sorted front.
    #[doc(alias = "is_sorted_until")]
    pub fn sorted_prefix_len(&self) -> Result<usize> {
        Ok(first_descent(self.cast(), Order::ascending(T::FORMAT))?.unwrap_or(self.len()))
    }

    /// A mask of the items within a range, which no NaN is. It does not wait.
    pub fn flags_in(&self, range: impl RangeBounds<T>) -> Result<DeviceVec<bool>> {
        flag_within(self.cast(), interval(range))
    }
}

/// Questions about a mask. Each waits for its answer.
///
/// ```
/// use upthrust::{Device, DeviceVec};
///
/// let mask = DeviceVec::from_slice(&Device::best()?, &[true, true, false])?;
/// assert_eq!((mask.all()?, mask.any()?, mask.count_true()?, mask.partition_point()?), (false, true, 2, 2));
/// # Ok::<(), upthrust::Error>(())
/// ```
impl DeviceSlice<bool> {
    /// Whether every flag is set.
    pub fn all(&self) -> Result<bool> {
        Ok(self.partition_point()? == self.len())
    }

    /// Whether any flag is set.
    pub fn any(&self) -> Result<bool> {
        Ok(self.first_true()?.is_some())
    }

    /// The number of flags that are set.
    pub fn count_true(&self) -> Result<usize> {
        self.cast::<u8>().count(1)
    }

    /// The first position of a flag that is set.
    pub fn first_true(&self) -> Result<Option<usize>> {
        self.cast::<u8>().position(1)
    }

    /// The number of set flags at the front.
    pub fn partition_point(&self) -> Result<usize> {
        Ok(self.cast::<u8>().position(0)?.unwrap_or(self.len()))
    }

    /// The opposite mask. It does not wait.
    pub fn inverted(&self) -> Result<DeviceVec<bool>> {
        self.cast::<u8>().flags_in(..1)
    }
}

fn rank_of<T: Number>(number: T) -> u64 {
    Order::ascending(T::FORMAT).rank(number.to_bits())
}

/// The ranks of the numbers in a range. No range has a NaN.
pub(super) fn interval<T: Number>(range: impl RangeBounds<T>) -> Interval {
    let order = Order::ascending(T::FORMAT);
    let rank = |&end: &T| end.partial_cmp(&end).map(|_| rank_of(end));
    let infinity = num_traits::cast::<f64, T>(f64::INFINITY).map(rank_of);
    let low = match range.start_bound() {
        Bound::Included(low) => rank(low),
        Bound::Excluded(low) => rank(low).and_then(|rank| rank.checked_add(1)),
        Bound::Unbounded => Some(0),
    };
    let high = match range.end_bound() {
        Bound::Included(high) => rank(high),
        Bound::Excluded(high) => rank(high).and_then(|rank| rank.checked_sub(1)),
        Bound::Unbounded => infinity.or(Some(u64::MAX >> (64 - 8 * size_of::<T>()))),
    };
    let (low, high) = low.zip(high).unwrap_or((1, 0));
    Interval { low, high, order }
}

fn extremes(numbers: &DeviceSlice<u8>, min: Combine, max: Combine) -> Result<Option<(u64, u64)>> {
    with_bits!(min.format().bytes(), T => {
        let ranks = kernels::extreme_ranks::<T>(numbers.cast(), min, max).get()?;
        Ok(ranks.map(|[least, greatest]| (min.unrank(least).to_bits(), max.unrank(greatest).to_bits())))
    })
}

fn extreme_position(numbers: &DeviceSlice<u8>, format: Format, is_greatest: bool) -> Result<Option<usize>> {
    let sign = 1 << (8 * format.bytes() - 1);
    let (to_least, reversal) = match format.is_float() {
        true => (0, sign),
        false => (if format.is_signed() { sign } else { 0 }, sign | (sign - 1)),
    };
    let flipped = to_least ^ if is_greatest { reversal } else { 0 };
    let found = with_float_or_bits!(format, T => kernels::least_position::<T>(numbers.cast(), flipped).get())?;
    Ok(found.map(|[_, position]| position as usize))
}

fn extreme_positions(numbers: &DeviceSlice<u8>, min: Combine, max: Combine) -> Result<Option<(usize, usize)>> {
    let found = with_bits!(min.format().bytes(), T => kernels::extreme_positions::<T>(numbers.cast(), min, max).get())?;
    Ok(found.map(|[[_, of_min], [_, of_max]]| (of_min as usize, of_max as usize)))
}

fn count_within(numbers: &DeviceSlice<u8>, interval: Interval) -> Result<usize> {
    kernels::count_within(numbers, interval).get().map(Option::unwrap_or_default)
}

fn first_within(numbers: &DeviceSlice<u8>, interval: Interval) -> Result<Option<usize>> {
    with_bits!(interval.order.format().bytes(), T => kernels::first_within::<T>(numbers.cast(), interval).get())
}

fn flag_within(numbers: &DeviceSlice<u8>, interval: Interval) -> Result<DeviceVec<bool>> {
    kernels::flag_within(numbers, interval).collect()
}

fn first_descent(numbers: &DeviceSlice<u8>, order: Order) -> Result<Option<usize>> {
    kernels::first_descent(numbers, order).get()
}

fn first_mismatch(left: &DeviceSlice<u8>, right: &DeviceSlice<u8>, format: Format) -> Result<Option<usize>> {
    kernels::first_mismatch(left, right, format).get()
}

fn dot(left: &DeviceSlice<u8>, right: &DeviceSlice<u8>, format: Format) -> Result<u64> {
    let bits = match format.is_float() {
        true => with_float!(format, T => {
            kernels::float_dot::<T>(left.cast(), right.cast()).get()?.map(T::from_accumulator).map(Number::to_bits)
        }),
        false => kernels::integer_dot(left, right, format).get()?,
    };
    Ok(bits.unwrap_or(0))
}
