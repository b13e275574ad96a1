//! Copies to and from `ndarray`'s arrays and views.

use std::ops::Range;

use ndarray::{ArrayRef, Dimension};
use upthrust_device::internal::Steps;

use crate::runtime::staging::{HostItems, Run, Walk};
use crate::{Device, DeviceSlice, DeviceVec, Error, Item, Result};

/// Copies of an `ndarray` array or view, with any axes and strides. On the device its items are in the order of its
/// `iter`: the last axis varies fastest. Each is one transfer.
///
/// ```
/// use ndarray::{array, s};
/// use upthrust::{Device, DeviceVec};
///
/// let mut matrix = array![[1, 2, 3], [4, 5, 6]];
/// let column = DeviceVec::from_array(&Device::best()?, &matrix.column(0))?;
/// column.copy_to_array(&mut matrix.slice_mut(s![..;-1, 2]))?;
/// assert_eq!(matrix, array![[1, 2, 4], [4, 5, 1]]);
/// # Ok::<(), upthrust::Error>(())
/// ```
impl<T: Item> DeviceSlice<T> {
    /// Copies an array of as many items over these.
    pub fn copy_from_array<D: Dimension>(&mut self, array: &ArrayRef<T, D>) -> Result<()> {
        Error::unless_equal(self.len(), array.len())?;
        let axes = Axes::new(array.shape(), array.strides());
        // SAFETY: the axes reach just the array's items, which are as many, and the borrow is exclusive.
        unsafe { self.region().upload(&axes.of(array.as_ptr().cast_mut().cast(), size_of::<T>())) }
    }

    /// Waits for the items, and copies them over an array of as many. It touches nothing between the array's items.
    pub fn copy_to_array<D: Dimension>(&self, array: &mut ArrayRef<T, D>) -> Result<()> {
        Error::unless_equal(self.len(), array.len())?;
        let axes = Axes::new(array.shape(), array.strides());
        // SAFETY: as in `copy_from_array`; and no two items of a mutable array share an address.
        unsafe { self.region().download(&axes.of(array.as_mut_ptr().cast(), size_of::<T>())) }
    }
}

impl<T: Item> DeviceVec<T> {
    /// A copy of an array; see [`DeviceSlice::copy_from_array`].
    pub fn from_array<D: Dimension>(device: &Device, array: &ArrayRef<T, D>) -> Result<Self> {
        Self::copied_by(device, array.len(), |vec| vec.copy_from_array(array))
    }
}

/// The length and the stride of each axis, the fastest first. There is at least one.
struct Axes(Vec<(usize, isize)>);

impl Axes {
    /// Joins axes where it can, which makes the runs long.
    fn new(shape: &[usize], strides: &[isize]) -> Self {
        let mut axes: Vec<(usize, isize)> = Vec::new();
        for (&len, &stride) in shape.iter().zip(strides).rev().filter(|&(&len, _)| len != 1) {
            match axes.last_mut() {
                Some((inner, step)) if step.checked_mul(*inner as isize) == Some(stride) => *inner *= len,
                _ => axes.push((len, stride)),
            }
        }
        Self(if axes.is_empty() { vec![(1, 1)] } else { axes })
    }

    fn of(&self, base: *mut u8, item_size: usize) -> HostItems<'_> {
        match self.0[..] {
            [(len, 1)] => HostItems::contiguous(base, len * item_size),
            // Only a view that is broadcast repeats items, and that cannot be written to.
            _ => HostItems::scattered(base, item_size, self.0.iter().map(|axis| axis.0).product(), self, false),
        }
    }
}

impl Walk for Axes {
    fn runs(&self, mut positions: Range<usize>, visit: &mut dyn FnMut(Run)) {
        let (width, step) = self.0[0];
        while !positions.is_empty() {
            let (mut first, mut rest) = (0, positions.start);
            for &(len, stride) in &self.0 {
                (first, rest) = (first + (rest % len) as isize * stride, rest / len);
            }
            let len = (width - positions.start % width).min(positions.len());
            visit(Run::Steps(Steps::straight(first as usize, step, len)));
            positions.start += len;
        }
    }
}
