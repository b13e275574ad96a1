//! Turns the host's arguments into a pipeline's, and remembers whose memory they are.

use upthrust_device::prelude::{Rows, Segments, Slice, SliceMut};

use super::Fingerprint;
use crate::runtime::Region;
use crate::{Device, DeviceSlice, Item, Jagged, Offsets, Values};

/// The memory that a job borrows.
#[derive(Default)]
pub struct Bindings<'a> {
    pub(super) device: Option<&'a Device>,
    pub(crate) read: Vec<&'a Region>,
    pub(crate) written: Vec<&'a Region>,
    /// For offsets that do not count from zero, their index among those that are read, and the first of them.
    pub(crate) origins: Vec<(usize, usize)>,
    /// Of the values, and of the shapes of the slices that are read.
    pub(crate) fingerprint: Fingerprint,
}

/// # Safety
/// What the unsafe methods return may be used only as an argument of [`new_job`](super::new_job).
#[allow(missing_docs, clippy::missing_safety_doc)]
impl<'a> Bindings<'a> {
    pub fn on(device: &'a Device) -> Self {
        Self { device: Some(device), ..Self::default() }
    }

    pub fn value<T: Item>(&mut self, value: T) -> T {
        self.fingerprint.add_bytes(bytemuck::bytes_of(&value));
        value
    }

    pub unsafe fn slice<T: Item>(&mut self, slice: &'a DeviceSlice<T>) -> Slice<'a, T> {
        self.device.get_or_insert(slice.device());
        self.read.push(slice.region());
        self.fingerprint.add_numbers(&[slice.len(), size_of::<T>()]);
        // SAFETY: the job holds the borrow, and conceals the address from everything but the device's own kernels.
        unsafe { Slice::from_raw_parts(slice.region().address().cast(), slice.len()) }
    }

    pub unsafe fn slice_mut<T: Item>(&mut self, slice: &'a mut DeviceSlice<T>) -> SliceMut<'a, T> {
        self.device.get_or_insert(slice.device());
        self.written.push(slice.region());
        // SAFETY: as in `slice`, and the borrow is exclusive.
        unsafe { SliceMut::from_raw_parts(slice.region().address().cast(), slice.len()) }
    }

    pub unsafe fn segments(&mut self, offsets: &'a Offsets) -> Segments<'a> {
        let (raw, first) = offsets.raw();
        self.fingerprint.add_numbers(&[offsets.total()]);
        if first > 0 {
            self.origins.push((self.read.len(), first));
        }
        // SAFETY: `Offsets` has checked that they rise, and knows the first and the total.
        unsafe { Segments::from_raw_parts(self.slice(raw), first, offsets.total()) }
    }

    pub unsafe fn rows<T: Item>(&mut self, jagged: &'a Jagged<T, impl Values<T>>) -> Rows<'a, T> {
        // SAFETY: a `Jagged` has as many values as its offsets' total.
        unsafe { Rows::from_raw_parts(self.segments(jagged.offsets()), self.slice(jagged.values())) }
    }
}
