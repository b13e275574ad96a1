//! Offsets that are checked, found or converted on the device.

use upthrust_device::internal::Fault;

use crate::algorithms::{Indices, with_bits};
use crate::{Cause, DeviceSlice, DeviceVec, Error, Integer, Offsets, Result, kernels};

impl Offsets {
    /// Takes one offset for each row and one for the end, and waits to check them. They count from the first, which
    /// need not be zero.
    pub fn new(offsets: DeviceVec<usize>) -> Result<Self> {
        offsets.region().freeze();
        kernels::rising_offsets(&offsets).get()?;
        let (first, last) = (offsets.get(0)?, offsets.get(offsets.len() - 1)?);
        Error::unless_sound(Fault::unless_countable(last - first))?;
        Ok(offsets.into_offsets(first, last - first))
    }

    /// The offsets of rows of these lengths. It waits for their total.
    pub fn from_lengths<I: Integer>(lengths: &DeviceSlice<I>) -> Result<Self> {
        Self::scan(lengths.indices()).map_err(|error| match error.bad_data() {
            Some((Cause::Overflow, row)) if lengths.get(row).is_ok_and(|length| length < I::from_bits(0)) => {
                Error::at(Cause::NegativeSize, row)
            }
            _ => error,
        })
    }

    fn scan(lengths: Indices) -> Result<Self> {
        with_bits!(lengths.format.bytes(), T => kernels::rows_of_lengths::<T>(lengths.bytes.cast(), lengths.format).into_offsets())
    }

    /// The length of each row.
    pub fn lengths(&self) -> Result<DeviceVec<usize>> {
        kernels::row_lengths(self).collect()
    }

    /// A copy of the offsets, counted from zero.
    pub fn to_device_vec(&self) -> Result<DeviceVec<usize>> {
        kernels::scaled_offsets(self.raw().0, self.raw().1, 1).collect()
    }

    /// The offsets of the same rows, counted in parts of items. Those items must exist, so this cannot overflow.
    pub(crate) fn scaled(&self, parts: usize) -> Result<Self> {
        if parts == 1 {
            return Ok(self.clone());
        }
        Ok(kernels::scaled_offsets(self.raw().0, self.raw().1, parts).collect()?.into_offsets(0, self.total() * parts))
    }
}
