//! Set operations on sorted numbers.

use upthrust_device::internal::merge::SetOperation;

use super::{Keys, items_at, kernels, with_float_or_bits};
use crate::{Count, DeviceSlice, DeviceVec, Error, Item, Number, Result};

/// Set operations on numbers that are in ascending order, that of [`sort_cmp`](Number::sort_cmp). Repeats are
/// treated as [`Ordered`](crate::prelude::Ordered) says. Unsorted input gives unspecified items of it, or an error.
///
/// Each waits for the length of its result, but for the `_into` forms, which write to the front of an output that is
/// long enough. The `_with_values` forms take a value for each key, and keep it with that key.
///
/// ```
/// use upthrust::{Device, DeviceVec};
///
/// let device = Device::best()?;
/// let (a, b) = (DeviceVec::from_slice(&device, &[1, 1, 1, 2])?, DeviceVec::from_slice(&device, &[1, 3])?);
/// assert_eq!(a.union(&b)?.to_vec()?, [1, 1, 1, 2, 3]);
/// assert_eq!(a.intersection(&b)?.to_vec()?, [1]);
/// assert_eq!(a.symmetric_difference(&b)?.to_vec()?, [1, 1, 2, 3]);
///
/// let (keys, letters) = a.difference_with_values(&DeviceVec::from_slice(&device, b"abcd")?, &b)?;
/// assert_eq!((keys.to_vec()?, letters.to_vec()?), (vec![1, 1, 2], b"bcd".into()));
/// # Ok::<(), upthrust::Error>(())
/// ```
impl<T: Number> DeviceSlice<T> {
    /// The items of either slice.
    pub fn union(&self, other: &Self) -> Result<DeviceVec<T>> {
        self.combine(other, SetOperation::UNION, self.len() + other.len())
    }

    /// [`union`](Self::union), without waiting.
    pub fn union_into(&self, other: &Self, output: &mut Self) -> Result<Count> {
        combine(Keys::of(self, other), SetOperation::UNION, output.cast_mut())
    }

    /// [`union`](Self::union), of keys with values.
    pub fn union_with_values<V: Item>(
        &self,
        values: &DeviceSlice<V>,
        other: &Self,
        other_values: &DeviceSlice<V>,
    ) -> Result<(DeviceVec<T>, DeviceVec<V>)> {
        self.combine_with_values(values, other, Some(other_values), SetOperation::UNION)
    }

    /// The items of this slice that the other has too.
    pub fn intersection(&self, other: &Self) -> Result<DeviceVec<T>> {
        self.combine(other, SetOperation::INTERSECTION, self.len().min(other.len()))
    }

    /// [`intersection`](Self::intersection), without waiting.
    pub fn intersection_into(&self, other: &Self, output: &mut Self) -> Result<Count> {
        combine(Keys::of(self, other), SetOperation::INTERSECTION, output.cast_mut())
    }

    /// [`intersection`](Self::intersection), of keys with values.
    pub fn intersection_with_values<V: Item>(
        &self,
        values: &DeviceSlice<V>,
        other: &Self,
    ) -> Result<(DeviceVec<T>, DeviceVec<V>)> {
        self.combine_with_values(values, other, None, SetOperation::INTERSECTION)
    }

    /// The items of this slice that the other lacks.
    pub fn difference(&self, other: &Self) -> Result<DeviceVec<T>> {
        self.combine(other, SetOperation::DIFFERENCE, self.len())
    }

    /// [`difference`](Self::difference), without waiting.
    pub fn difference_into(&self, other: &Self, output: &mut Self) -> Result<Count> {
        combine(Keys::of(self, other), SetOperation::DIFFERENCE, output.cast_mut())
    }

    /// [`difference`](Self::difference), of keys with values.
    pub fn difference_with_values<V: Item>(
        &self,
        values: &DeviceSlice<V>,
        other: &Self,
    ) -> Result<(DeviceVec<T>, DeviceVec<V>)> {
        self.combine_with_values(values, other, None, SetOperation::DIFFERENCE)
    }

    /// The items that one slice has and the other lacks.
    pub fn symmetric_difference(&self, other: &Self) -> Result<DeviceVec<T>> {
        self.combine(other, SetOperation::SYMMETRIC_DIFFERENCE, self.len() + other.len())
    }

    /// [`symmetric_difference`](Self::symmetric_difference), without waiting.
    pub fn symmetric_difference_into(&self, other: &Self, output: &mut Self) -> Result<Count> {
        combine(Keys::of(self, other), SetOperation::SYMMETRIC_DIFFERENCE, output.cast_mut())
    }

    /// [`symmetric_difference`](Self::symmetric_difference), of keys with values.
    pub fn symmetric_difference_with_values<V: Item>(
        &self,
        values: &DeviceSlice<V>,
        other: &Self,
        other_values: &DeviceSlice<V>,
    ) -> Result<(DeviceVec<T>, DeviceVec<V>)> {
        self.combine_with_values(values, other, Some(other_values), SetOperation::SYMMETRIC_DIFFERENCE)
    }

    fn combine(&self, other: &Self, operation: SetOperation, most: usize) -> Result<DeviceVec<T>> {
        DeviceVec::counted_by(self.device(), most, |kept| combine(Keys::of(self, other), operation, kept.cast_mut()))
    }

    /// The other slice needs values only if the operation keeps items of it.
    fn combine_with_values<V: Item>(
        &self,
        values: &DeviceSlice<V>,
        other: &Self,
        other_values: Option<&DeviceSlice<V>>,
        operation: SetOperation,
    ) -> Result<(DeviceVec<T>, DeviceVec<V>)> {
        Error::unless_equal(self.len(), values.len())?;
        other_values.map_or(Ok(()), |values| Error::unless_equal(other.len(), values.len()))?;
        let origins = origins(Keys::of(self, other), operation)?;
        Ok((items_at(&origins, self, other)?, items_at(&origins, values, other_values.unwrap_or(values))?))
    }
}

fn combine(Keys { left, right, order }: Keys, operation: SetOperation, output: &mut DeviceSlice<u8>) -> Result<Count> {
    with_float_or_bits!(order.format(), T => {
        kernels::combined::<T>(left.cast(), right.cast(), order, operation).write_to(output.cast_mut())
    })
}

fn origins(Keys { left, right, order }: Keys, operation: SetOperation) -> Result<DeviceVec<usize>> {
    with_float_or_bits!(order.format(), T => kernels::combined_origins::<T>(left.cast(), right.cast(), order, operation).collect())
}
