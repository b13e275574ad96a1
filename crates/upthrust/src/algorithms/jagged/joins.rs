//! Jagged arrays that are made of the whole rows of others.

use crate::{DeviceSlice, DeviceVec, Error, Item, Jagged, Offsets, Result, Values, kernels};

/// Choosing and joining rows.
///
/// ```
/// use upthrust::{Device, DeviceVec, Jagged};
///
/// let device = Device::best()?;
/// let (a, b) = (Jagged::from_rows(&device, ["up", "to"])?, Jagged::from_rows(&device, ["on", ""])?);
/// assert_eq!(a.concat_within_rows(&b)?.to_rows()?, [&b"upon"[..], b"to"]);
/// let mask = DeviceVec::from_slice(&device, &[false, true, true, false])?;
/// assert_eq!(a.concat(&b)?.compact_rows(&mask)?.to_rows()?, [b"to", b"on"]);
/// # Ok::<(), upthrust::Error>(())
/// ```
impl<T: Item, V: Values<T>> Jagged<T, V> {
    /// The rows whose flag is set. It waits for their number and their total length.
    pub fn compact_rows(&self, mask: &DeviceSlice<bool>) -> Result<Jagged<T>> {
        self.gather_rows(&*DeviceVec::sequence(self.device(), 0usize, 1, self.len())?.compact(mask)?)
    }

    /// These rows, and then the other's.
    pub fn concat(&self, other: &Jagged<T, impl Values<T>>) -> Result<Jagged<T>> {
        let mut values = DeviceVec::with_capacity(self.device(), self.values().len() + other.values().len())?;
        values.extend_from_device(self.values())?;
        values.extend_from_device(other.values())?;
        Jagged::new(values, self.offsets().followed_by(other.offsets())?)
    }

    /// Each row, followed by the same row of the other. Unequal numbers of rows are an error.
    pub fn concat_within_rows(&self, other: &Jagged<T, impl Values<T>>) -> Result<Jagged<T>> {
        let (offsets, middles) = self.offsets().beside(other.offsets())?;
        // SAFETY: the two sets of rows tile the output.
        let values = DeviceVec::written_by(self.device(), offsets.total(), |output| unsafe {
            output.scatter_disjoint_rows(&offsets.raw().0.slice(..self.len())?, self)?;
            output.scatter_disjoint_rows(&middles, other)
        })?;
        Jagged::new(values, offsets)
    }
}

impl Offsets {
    fn followed_by(&self, other: &Self) -> Result<Self> {
        let joined = DeviceVec::written_by(self.device(), self.len() + other.len() + 1, |joined| {
            let ((mut front, mut back), (own, first), (others, others_first)) =
                (joined.split_at_mut(self.len())?, self.raw(), other.raw());
            kernels::scaled_offsets(&own.slice(..self.len())?, first, 1).write_to(&mut front)?;
            kernels::scaled_offsets(others, others_first.wrapping_sub(self.total()), 1).write_to(&mut back).map(drop)
        })?;
        Ok(joined.into_offsets(0, self.total() + other.total()))
    }

    /// The offsets of rows that are joined one by one, and where the second part of each starts.
    fn beside(&self, other: &Self) -> Result<(Self, DeviceVec<usize>)> {
        Error::unless_equal(self.len(), other.len())?;
        let ((own, first), (others, others_first)) = (self.raw(), other.raw());
        let (starts, mut middles) = kernels::joined_starts(own, others, [first, others_first]).collect()?;
        middles.truncate(self.len());
        Ok((starts.into_offsets(0, self.total() + other.total()), middles))
    }
}
