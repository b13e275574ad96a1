//! Algorithms that move rows of items. Their work is spread evenly, whatever the rows' lengths.

use super::{Erased, Indices, parts, with_unit};
use crate::{DeviceSlice, DeviceVec, Error, Integer, Item, Jagged, Offsets, Result, Values, kernels};

/// Moving rows. An error's position is that of the row; an empty row's start is not looked at.
///
/// ```
/// use upthrust::{Device, DeviceVec};
///
/// let device = Device::best()?;
/// let letters = DeviceVec::from_slice(&device, b"abc")?;
/// let counts = DeviceVec::from_slice(&device, &[2, 0, 1])?;
/// assert_eq!(letters.expand(&counts)?.to_vec()?, b"aac");
///
/// let ranges = letters.gather_ranges(&DeviceVec::from_slice(&device, &[1, 0, 0])?, &counts)?;
/// assert_eq!(ranges.to_rows()?, [&b"bc"[..], b"", b"a"]);
///
/// let mut slots = DeviceVec::filled(&device, b'.', 5)?;
/// slots.scatter_rows(&DeviceVec::from_slice(&device, &[3, 0, 0])?, &ranges)?;
/// assert_eq!(slots.to_vec()?, b"a..bc");
/// # Ok::<(), upthrust::Error>(())
/// ```
impl<T: Item> DeviceSlice<T> {
    /// Each item, as many times as its count says. It waits for the total.
    pub fn expand<I: Integer>(&self, counts: &DeviceSlice<I>) -> Result<DeviceVec<T>> {
        Error::unless_equal(self.len(), counts.len())?;
        let offsets = Offsets::from_lengths(counts)?;
        DeviceVec::written_by(self.device(), offsets.total(), |output| self.expand_into(&offsets, output))
    }

    /// Fills each row of the output with one item, without waiting.
    pub fn expand_into(&self, offsets: &Offsets, output: &mut Self) -> Result<()> {
        Error::unless_equal(self.len(), offsets.len())?;
        Error::unless_equal(offsets.total(), output.len())?;
        expand(self.erased(), offsets, output.cast_mut())
    }

    /// A row for each `(start, length)`, copied from these items. The ranges may overlap, in any order. It waits for
    /// the total.
    pub fn gather_ranges<I: Integer, L: Integer>(
        &self,
        starts: &DeviceSlice<I>,
        lengths: &DeviceSlice<L>,
    ) -> Result<Jagged<T>> {
        Error::unless_equal(starts.len(), lengths.len())?;
        let offsets = Offsets::from_lengths(lengths)?;
        let values = DeviceVec::written_by(self.device(), offsets.total(), |output| {
            self.gather_ranges_into(starts, &offsets, output)
        })?;
        Jagged::new(values, offsets)
    }

    /// Fills each row of the output with the items from its start on, without waiting.
    pub fn gather_ranges_into<I: Integer>(
        &self,
        starts: &DeviceSlice<I>,
        offsets: &Offsets,
        output: &mut Self,
    ) -> Result<()> {
        Error::unless_equal(offsets.total(), output.len())?;
        gather_ranges(self.erased(), starts.indices(), offsets, output.cast_mut())
    }

    /// Writes each row over these items, from its start on. Where rows overlap, the last wins. If one does not fit, nothing
    /// is written.
    pub fn scatter_rows<I: Integer>(
        &mut self,
        starts: &DeviceSlice<I>,
        rows: &Jagged<T, impl Values<T>>,
    ) -> Result<()> {
        // SAFETY: it does not claim that the rows are disjoint.
        unsafe { scatter_rows(rows.values().erased(), rows.offsets(), starts.indices(), self.cast_mut(), false) }
    }

    /// [`scatter_rows`](Self::scatter_rows), without the memory and the atomics that settle overlaps.
    ///
    /// # Safety
    /// No two rows may overlap where they are written.
    pub unsafe fn scatter_disjoint_rows<I: Integer>(
        &mut self,
        starts: &DeviceSlice<I>,
        rows: &Jagged<T, impl Values<T>>,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { scatter_rows(rows.values().erased(), rows.offsets(), starts.indices(), self.cast_mut(), true) }
    }
}

fn expand(Erased { bytes, item_size }: Erased, offsets: &Offsets, output: &mut DeviceSlice<u8>) -> Result<()> {
    let parts = parts(item_size);
    let units = offsets.scaled(parts.get())?;
    with_unit!(item_size, U => match parts.get() {
        1 => kernels::repeat::<U>(bytes.cast(), &units).write_to(output.cast_mut()),
        _ => kernels::repeat_parts::<U>(bytes.cast(), parts, &units).write_to(output.cast_mut()),
    })
    .map(drop)
}

fn gather_ranges(
    Erased { bytes, item_size }: Erased,
    starts: Indices,
    offsets: &Offsets,
    output: &mut DeviceSlice<u8>,
) -> Result<()> {
    let parts = parts(item_size);
    let units = offsets.scaled(parts.get())?;
    with_unit!(item_size, U => {
        kernels::gather_ranges::<U>(bytes.cast(), parts, starts.bytes, starts.format, &units).write_to(output.cast_mut())
    })
    .map(drop)
}

unsafe fn scatter_rows(
    Erased { bytes, item_size }: Erased,
    offsets: &Offsets,
    starts: Indices,
    output: &mut DeviceSlice<u8>,
    is_unique: bool,
) -> Result<()> {
    let parts = parts(item_size);
    let units = offsets.scaled(parts.get())?;
    with_unit!(item_size, U => {
        let rows = units.over(bytes.cast::<U>())?;
        // SAFETY: the caller vouches for `is_unique`.
        unsafe { kernels::scatter_ranges(&rows, parts, starts.bytes, starts.format, output.cast_mut(), is_unique) }.run()
    })
    .map(drop)
}
