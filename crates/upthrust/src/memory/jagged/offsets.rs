//! Where the rows of a jagged array lie.

use std::fmt;
use std::ops::{Range, RangeBounds};

use upthrust_device::internal::Fault;

use super::{Jagged, JaggedSlice};
use crate::memory::resolve;
use crate::runtime::Region;
use crate::{Cause, Device, DeviceSlice, DeviceVec, Error, Item, Result};

/// The boundaries of rows that lie end to end, checked once to be in order. They never change, and clones share their
/// memory, so any number of columns can have the same offsets.
///
/// ```
/// use upthrust::{Device, DeviceVec, Offsets};
///
/// let device = Device::best()?;
/// let offsets = Offsets::from_lengths(&DeviceVec::from_slice(&device, &[2, 0, 1])?)?;
/// assert_eq!(offsets.to_vec()?, [0, 2, 2, 3]);
///
/// let charges = DeviceVec::from_slice(&device, &[1, -1, 1])?;
/// assert_eq!(offsets.over(&charges)?.to_rows()?, [vec![1, -1], vec![], vec![1]]);
/// # Ok::<(), upthrust::Error>(())
/// ```
#[derive(Clone)]
pub struct Offsets {
    /// One more `usize` than there are rows.
    region: Region,
    /// The first of them, which is not zero in a slice of rows.
    first: usize,
    total: usize,
}

impl Offsets {
    /// # Safety
    /// The region must hold offsets that rise from `first` to `first + total`, and that nothing will write again.
    pub(crate) unsafe fn trusted(region: Region, first: usize, total: usize) -> Self {
        Self { region, first, total }
    }

    /// Like [`Self::new`], from the host, and without waiting.
    pub fn from_host(device: &Device, offsets: &[usize]) -> Result<Self> {
        if let Some(before) = offsets.windows(2).position(|pair| pair[1] < pair[0]) {
            return Err(Error::at(Cause::DecreasingOffset, before + 1));
        }
        let (first, last) = offsets.first().zip(offsets.last()).ok_or(Error::at(Cause::OutOfRange, 0))?;
        Error::unless_sound(Fault::unless_countable(last - first))?;
        Ok(Self {
            region: DeviceVec::from_slice(device, offsets)?.region().clone(),
            first: *first,
            total: last - first,
        })
    }

    /// The offsets as they are stored, and the first of them.
    pub(crate) fn raw(&self) -> (&DeviceSlice<usize>, usize) {
        // SAFETY: the region holds offsets.
        (unsafe { DeviceSlice::wrap(&self.region) }, self.first)
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.raw().0.len() - 1
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of items in all rows.
    pub fn total(&self) -> usize {
        self.total
    }

    /// The device that holds the offsets.
    pub fn device(&self) -> &Device {
        self.region.device()
    }

    /// Waits for the positions of a row's items.
    pub fn get(&self, row: usize) -> Result<Range<usize>> {
        resolve(row..=row, self.len())?;
        let ends = self.raw().0.slice(row..row + 2)?.to_vec()?;
        Ok(ends[0] - self.first..ends[1] - self.first)
    }

    /// The offsets of some of the rows, which share this memory, and the positions of those rows' items. It waits
    /// for the ends of the range, unless they are the ends of the whole.
    pub fn slice(&self, rows: impl RangeBounds<usize>) -> Result<(Self, Range<usize>)> {
        let (rows, raw) = (resolve(rows, self.len())?, self.raw().0);
        let start_of = |row| match row {
            0 => Ok(0),
            _ if row == self.len() => Ok(self.total),
            _ => raw.get(row).map(|offset| offset - self.first),
        };
        let items = start_of(rows.start)?..start_of(rows.end)?;
        let region = raw.slice(rows.start..=rows.end)?.region().clone();
        Ok((Self { region, first: self.first + items.start, total: items.len() }, items))
    }

    /// A jagged view of values that lie in these rows.
    pub fn over<'a, T: Item>(&self, values: &'a DeviceSlice<T>) -> Result<JaggedSlice<'a, T>> {
        Jagged::new(values.slice(..)?, self.clone())
    }

    /// Waits for the offsets, counted from zero.
    pub fn to_vec(&self) -> Result<Vec<usize>> {
        let mut offsets = self.raw().0.to_vec()?;
        offsets.iter_mut().for_each(|offset| *offset -= self.first);
        Ok(offsets)
    }
}

impl fmt::Debug for Offsets {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Offsets").field("rows", &self.len()).field("total", &self.total).finish()
    }
}
