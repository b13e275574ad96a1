//! The host's side of a plan's outputs: a vector for an item, or one for each member of a tuple.

use upthrust_device::internal::{MAX_COLUMNS, Whole};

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

/// The sizes of a tuple's columns, and how many of them there are.
const fn end_to_end(members: &[&[usize]]) -> ([usize; MAX_COLUMNS], usize) {
    let (mut sizes, mut len, mut member) = ([0; MAX_COLUMNS], 0, 0);
    while member < members.len() {
        let own = members[member];
        assert!(len + own.len() <= MAX_COLUMNS, "a result can have at most twelve columns");
        sizes.split_at_mut(len).1.split_at_mut(own.len()).0.copy_from_slice(own);
        (len, member) = (len + own.len(), member + 1);
    }
    (sizes, len)
}

macro_rules! tuples {
    ($($member:ident $marker:ident $index:tt)*) => {
        impl<$($member: Collect<$marker>, $marker),*> Collect<($($marker,)*)> for ($($member,)*) {
            type Vecs = ($($member::Vecs,)*);
            type Slices<'a> = ($($member::Slices<'a>,)*);
            type Rows = ($($member::Rows,)*);
            type HostSlices<'a> = ($($member::HostSlices<'a>,)*);
            const SIZES: &[usize] = {
                let (sizes, len) = &const { end_to_end(&[$($member::SIZES),*]) };
                sizes.split_at(*len).0
            };

            unsafe fn into_vecs(columns: &mut dyn Iterator<Item = Region>, len: usize) -> Self::Vecs {
                // SAFETY: the caller's promise.
                unsafe { ($($member::into_vecs(columns, len),)*) }
            }

            fn into_columns(slices: Self::Slices<'_>) -> Vec<Region> {
                [$($member::into_columns(slices.$index)),*].concat()
            }

            fn first(vecs: &Self::Vecs) -> Result<Self> {
                Ok(($($member::first(&vecs.$index)?,)*))
            }

            fn into_rows(vecs: Self::Vecs, offsets: &Offsets) -> Result<Self::Rows> {
                Ok(($($member::into_rows(vecs.$index, offsets)?,)*))
            }

            unsafe fn host_slices(mut columns: &[HostBuffer], len: usize) -> Self::HostSlices<'_> {
                let mut next = |count| columns.split_off(..count).expect("there is a buffer for each size");
                // SAFETY: the caller's promise.
                unsafe { ($($member::host_slices(next($member::SIZES.len()), len),)*) }
            }
        }
    };
}

upthrust_device::for_each_tuple!(tuples);
