//! Copies between the host and a device: of layouts, through pinned staging, and in the background.
//!
//! A `Selection` is checked against its buffer, and becomes `Places`. With the buffer's address those are `HostItems`,
//! which `staging` packs and sends, or receives and unpacks.

#[cfg(feature = "ndarray")]
mod arrays;
mod background;
mod pinned;
mod selection;

pub use background::{Transfer, TransferScope};
pub use pinned::PinnedBuffer;
pub(crate) use selection::Named;
pub use selection::Selection;

use crate::{Device, DeviceSlice, DeviceVec, Error, Item, Result};
use selection::Places;

/// Copies of some of a host slice's items. Each is one transfer, and what does not fit is an error before anything is
/// written.
///
/// ```
/// use upthrust::{DenseMatrix, Device, DeviceVec};
///
/// let (mut host, matrix) = ([1, 2, 3, 4, 5, 6], DenseMatrix::row_major(2, 3));
/// let mut column = DeviceVec::from_slice_at(&Device::best()?, &host, matrix.column(0))?;
/// column.copy_to_slice_at(&mut host, matrix.column(2))?;
/// assert_eq!(host, [1, 2, 1, 4, 5, 4]);
///
/// column.copy_from_slice_at(&host, &[4, 1])?;
/// assert_eq!(column.to_vec()?, [5, 2]);
/// # Ok::<(), upthrust::Error>(())
/// ```
impl<T: Item> DeviceSlice<T> {
    /// Copies the selected items of a host slice over these, which must be as many.
    pub fn copy_from_slice_at<'a>(&mut self, host: &[T], selection: impl Into<Selection<'a>>) -> Result<()> {
        self.upload_places(host, &selection.into().within(host.len())?)
    }

    /// Waits for the items, and copies them over as many selected items of a host slice. It touches no others.
    pub fn copy_to_slice_at<'a>(&self, host: &mut [T], selection: impl Into<Selection<'a>>) -> Result<()> {
        let places = selection.into().within(host.len())?;
        Error::unless_equal(self.len(), places.len())?;
        // SAFETY: the places are within the slice, which is borrowed exclusively, and the lengths are equal.
        unsafe { self.region().download(&places.of(host.as_mut_ptr().cast(), size_of::<T>())) }
    }

    fn upload_places(&mut self, host: &[T], places: &Places) -> Result<()> {
        Error::unless_equal(self.len(), places.len())?;
        // SAFETY: both callers checked the places against this slice. The lengths are equal, and the borrow exclusive.
        unsafe { self.region().upload(&places.of(host.as_ptr().cast_mut().cast(), size_of::<T>())) }
    }
}

impl<T: Item> DeviceVec<T> {
    /// A copy of the selected items of a host slice; see [`DeviceSlice::copy_from_slice_at`].
    pub fn from_slice_at<'a>(device: &Device, host: &[T], selection: impl Into<Selection<'a>>) -> Result<Self> {
        let places = selection.into().within(host.len())?;
        Self::copied_by(device, places.len(), |vec| vec.upload_places(host, &places))
    }
}
