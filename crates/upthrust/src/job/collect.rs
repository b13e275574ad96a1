//! The host's side of a plan's outputs: a vector for an item, or one for each member of a tuple.

use upthrust_device::internal::{Tuple, Whole};

use crate::runtime::{HostBuffer, Region};
use crate::{DeviceSlice, DeviceVec, Item, Jagged, Offsets, Result};

/// An item that a job can store.
pub trait Collect<Marker>: Sized {
    /// A `DeviceVec`, or a tuple of them.
    type Vecs;
    /// A `&mut DeviceSlice`, or a tuple of them.
    type Slices<'a>;
    /// A `Jagged`, or a tuple of them.
    type Rows;
    /// A `&[T]`, or a tuple of them.
    type HostSlices<'a>;

    #[doc(hidden)]
    const SIZES: &[usize];
    /// Takes a column for each size, and keeps the first `len` items.
    ///
    /// # Safety
    /// The columns must be new buffers, to which a job has written that many items.
    #[doc(hidden)]
    unsafe fn into_vecs(columns: &mut dyn Iterator<Item = Region>, len: usize) -> Self::Vecs;
    #[doc(hidden)]
    fn into_columns(slices: Self::Slices<'_>) -> Vec<Region>;
    #[doc(hidden)]
    fn first(vecs: &Self::Vecs) -> Result<Self>;
    #[doc(hidden)]
    fn into_rows(vecs: Self::Vecs, offsets: &Offsets) -> Result<Self::Rows>;
    /// # Safety
    /// Each column must hold `len` of its items.
    #[doc(hidden)]
    unsafe fn host_slices(columns: &[HostBuffer], len: usize) -> Self::HostSlices<'_>;
}

impl<T: Item> Collect<Whole> for T {
    type Vecs = DeviceVec<T>;
    type Slices<'a> = &'a mut DeviceSlice<T>;
    type Rows = Jagged<T>;
    type HostSlices<'a> = &'a [T];
    const SIZES: &[usize] = &[DeviceSlice::<T>::ITEM_SIZE];

    unsafe fn into_vecs(columns: &mut dyn Iterator<Item = Region>, len: usize) -> DeviceVec<T> {
        // SAFETY: the caller's promise.
        unsafe { DeviceVec::from_region(columns.next().expect("there is a column for each size")) }.trimmed(len)
    }

    fn into_columns(slice: &mut DeviceSlice<T>) -> Vec<Region> {
        vec![slice.region().clone()]
    }

    fn first(vec: &DeviceVec<T>) -> Result<T> {
        vec.get(0)
    }

    fn into_rows(vec: DeviceVec<T>, offsets: &Offsets) -> Result<Jagged<T>> {
        Jagged::new(vec, offsets.clone())
    }

    unsafe fn host_slices(columns: &[HostBuffer], len: usize) -> &[T] {
        // SAFETY: the caller's promise.
        unsafe { columns[0].items(len) }
    }
}

macro_rules! tuples {
    ($(($($member:ident $index:tt),*))*) => {$(
        impl<$($member: Item),*> Collect<Tuple> for ($($member,)*) {
            type Vecs = ($(DeviceVec<$member>,)*);
            type Slices<'a> = ($(&'a mut DeviceSlice<$member>,)*);
            type Rows = ($(Jagged<$member>,)*);
            type HostSlices<'a> = ($(&'a [$member],)*);
            const SIZES: &[usize] = &[$(DeviceSlice::<$member>::ITEM_SIZE),*];

            unsafe fn into_vecs(columns: &mut dyn Iterator<Item = Region>, len: usize) -> Self::Vecs {
                // SAFETY: the caller's promise.
                unsafe { ($($member::into_vecs(columns, len),)*) }
            }

            fn into_columns(slices: Self::Slices<'_>) -> Vec<Region> {
                vec![$(slices.$index.region().clone()),*]
            }

            fn first(vecs: &Self::Vecs) -> Result<Self> {
                Ok(($(vecs.$index.get(0)?,)*))
            }

            fn into_rows(vecs: Self::Vecs, offsets: &Offsets) -> Result<Self::Rows> {
                Ok(($($member::into_rows(vecs.$index, offsets)?,)*))
            }

            unsafe fn host_slices(columns: &[HostBuffer], len: usize) -> Self::HostSlices<'_> {
                // SAFETY: the caller's promise.
                unsafe { ($(columns[$index].items::<$member>(len),)*) }
            }
        }
    )*};
}

upthrust_device::for_each_tuple!(tuples);
