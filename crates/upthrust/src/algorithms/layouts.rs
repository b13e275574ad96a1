//! Selections of device memory.

use std::fmt;

use crate::algorithms::{Erased, parts, with_unit};
use crate::kernels::layouts::{indices_of, read_layout, write_layout};
use crate::memory::{Named, Selection};
use crate::{Device, DeviceSlice, DeviceVec, Error, Item, Layout, Result};

/// Some of a [`DeviceSlice`]'s items, for reading; see [`DeviceSlice::at`].
pub struct DeviceView<'a, T> {
    items: &'a DeviceSlice<T>,
    route: Route,
}

/// Some of a [`DeviceSlice`]'s items, for writing; see [`DeviceSlice::at`].
pub struct DeviceViewMut<'a, T> {
    items: &'a mut DeviceSlice<T>,
    route: Route,
}

/// A selection that fits its slice, in a form that the device can follow.
enum Route {
    Layout(Layout),
    Indices(DeviceVec<usize>),
}

impl Route {
    fn new(device: &Device, selection: Selection, room: usize) -> Result<Self> {
        let places = selection.within(room)?;
        Ok(match places.named {
            Named::Layout(layout) | Named::Layouts(&[layout]) => Self::Layout(layout),
            Named::Indices(indices) => Self::Indices(DeviceVec::from_slice(device, indices)?),
            Named::Layouts(layouts) => {
                let layouts = DeviceVec::from_slice(device, layouts)?;
                let write = |indices: &mut DeviceSlice<usize>| indices_of(&layouts).write_to(indices).map(drop);
                Self::Indices(DeviceVec::written_by(device, places.len(), write)?)
            }
        })
    }

    fn len(&self) -> usize {
        match self {
            Self::Layout(layout) => layout.len(),
            Self::Indices(indices) => indices.len(),
        }
    }
}

/// Views of a [`Selection`] of the items. One that does not fit is an error.
///
/// A view of one [`Layout`] takes no memory. Any other keeps an index for each item on the device, so keep the view if
/// you need it again. In a pipeline, use [`at`](crate::prelude::Adaptors::at).
///
/// ```
/// use upthrust::{DenseMatrix, Device, DeviceVec};
///
/// let (mut items, matrix) = (DeviceVec::sequence(&Device::best()?, 1, 1, 6)?, DenseMatrix::row_major(2, 3));
/// let column = items.at(matrix.column(0))?.to_device_vec()?;
/// items.at_mut(matrix.column(2))?.copy_from(&column)?;
/// items.at_mut(matrix.diagonal(0))?.fill(0)?;
/// assert_eq!(items.to_vec()?, [0, 2, 1, 4, 0, 4]);
/// # Ok::<(), upthrust::Error>(())
/// ```
impl<T: Item> DeviceSlice<T> {
    /// The selected items.
    pub fn at<'s>(&self, selection: impl Into<Selection<'s>>) -> Result<DeviceView<'_, T>> {
        Ok(DeviceView { route: Route::new(self.device(), selection.into(), self.len())?, items: self })
    }

    /// The selected items, for writing.
    pub fn at_mut<'s>(&mut self, selection: impl Into<Selection<'s>>) -> Result<DeviceViewMut<'_, T>> {
        Ok(DeviceViewMut { route: Route::new(self.device(), selection.into(), self.len())?, items: self })
    }

    /// Copies one selection over another of the same length. They may overlap, since it goes by way of a copy.
    pub fn copy_within<'s>(&mut self, from: impl Into<Selection<'s>>, to: impl Into<Selection<'s>>) -> Result<()> {
        let values = self.at(from)?.to_device_vec()?;
        self.at_mut(to)?.copy_from(&values)
    }
}

impl<T: Item> DeviceView<'_, T> {
    /// The number of items.
    pub fn len(&self) -> usize {
        self.route.len()
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Copies the items over a slice of the same length and device.
    pub fn copy_to(&self, output: &mut DeviceSlice<T>) -> Result<()> {
        Error::unless_equal(self.len(), output.len())?;
        match &self.route {
            Route::Layout(layout) => read(self.items.erased(), *layout, output.cast_mut()),
            Route::Indices(indices) => self.items.gather_into(indices, output),
        }
    }

    /// A contiguous copy on the same device.
    pub fn to_device_vec(&self) -> Result<DeviceVec<T>> {
        DeviceVec::written_by(self.items.device(), self.len(), |output| self.copy_to(output))
    }

    /// Waits for the items, and copies them to the host, by way of a contiguous copy.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.to_device_vec()?.to_vec()
    }
}

impl<T: Item> DeviceViewMut<'_, T> {
    /// The number of items.
    pub fn len(&self) -> usize {
        self.route.len()
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Copies a slice of the same length and device over the items.
    pub fn copy_from(&mut self, values: &DeviceSlice<T>) -> Result<()> {
        Error::unless_equal(self.len(), values.len())?;
        match &self.route {
            Route::Layout(layout) => write(self.items.cast_mut(), *layout, values.erased()),
            Route::Indices(indices) => self.items.scatter(indices, values),
        }
    }

    /// Copies a host slice of the same length over the items, by way of a contiguous copy.
    pub fn copy_from_slice(&mut self, host: &[T]) -> Result<()> {
        Error::unless_equal(self.len(), host.len())?;
        self.copy_from(&*DeviceVec::from_slice(self.items.device(), host)?)
    }

    /// Sets every item to `value`.
    pub fn fill(&mut self, value: T) -> Result<()> {
        let device = self.items.device().clone();
        match self.route {
            Route::Layout(layout) => {
                write(self.items.cast_mut(), layout, DeviceVec::filled(&device, value, 1)?.erased())
            }
            Route::Indices(_) => self.copy_from(&*DeviceVec::filled(&device, value, self.len())?),
        }
    }
}

fn read(Erased { bytes, item_size }: Erased, layout: Layout, output: &mut DeviceSlice<u8>) -> Result<()> {
    with_unit!(item_size, U => read_layout::<U>(bytes.cast(), parts(item_size), layout).write_to(output.cast_mut()))
        .map(drop)
}

fn write(items: &mut DeviceSlice<u8>, layout: Layout, Erased { bytes, item_size }: Erased) -> Result<()> {
    with_unit!(item_size, U => write_layout::<U>(items.cast_mut(), parts(item_size), layout, bytes.cast()).run())
        .map(drop)
}

impl<T> fmt::Debug for DeviceView<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("DeviceView").field("len", &self.route.len()).finish_non_exhaustive()
    }
}

impl<T> fmt::Debug for DeviceViewMut<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("DeviceViewMut").field("len", &self.route.len()).finish_non_exhaustive()
    }
}
