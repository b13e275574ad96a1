//! Collecting items into the rows of a jagged array.

use upthrust_device::internal::{Fault, Format, Order};

use super::{Route, Sort};
use crate::algorithms::{Indices, with_type};
use crate::kernels::radix as kernels;
use crate::{DeviceSlice, DeviceVec, Error, Integer, Item, Jagged, Number, Offsets, Result};

/// Grouping items into rows, in each of which they keep their order.
///
/// ```
/// use upthrust::{Device, DeviceVec};
///
/// let device = Device::best()?;
/// let letters = DeviceVec::from_slice(&device, b"abcd")?;
/// let numbers = DeviceVec::from_slice(&device, &[2, 0, 2, 0])?;
///
/// let (keys, groups) = letters.group_by_key(&numbers)?;
/// assert_eq!(keys.to_vec()?, [0, 2]);
/// assert_eq!(groups.to_rows()?, [b"bd", b"ac"]);
/// assert_eq!(letters.group_into_rows(&numbers, 4)?.to_rows()?, [&b"bd"[..], b"", b"ac", b""]);
/// # Ok::<(), upthrust::Error>(())
/// ```
impl<T: Item> DeviceSlice<T> {
    /// The distinct keys, in order, and a row of items for each. Floats are compared by
    /// [`sort_cmp`](Number::sort_cmp), so zeros share a row, as do NaNs, and a row's key is its first. It waits for the
    /// number of rows.
    pub fn group_by_key<K: Number>(&self, keys: &DeviceSlice<K>) -> Result<(DeviceVec<K>, Jagged<T>)> {
        let (sorted, values) = keys.sorted_with_values(self)?;
        let offsets = offsets_of_runs(sorted.cast(), K::FORMAT)?;
        Ok((sorted.gather(&*offsets.raw().0.slice(..offsets.len())?)?, Jagged::new(values, offsets)?))
    }

    /// That many rows, with each item in the row at its index. It waits to check the indices.
    pub fn group_into_rows<I: Integer>(&self, indices: &DeviceSlice<I>, rows: usize) -> Result<Jagged<T>> {
        Error::unless_equal(self.len(), indices.len())?;
        let mut values = DeviceVec::unwritten(self.device(), self.len())?;
        let offsets = move_into_rows(Route::between(self, &mut values)?, indices.indices(), rows)?;
        Jagged::new(values, offsets)
    }
}

fn offsets_of_runs(sorted: &DeviceSlice<u8>, format: Format) -> Result<Offsets> {
    let Some(all_but_one) = sorted.len().checked_sub(format.bytes()) else {
        sorted.verify()?;
        return Offsets::from_host(sorted.device(), &[0]);
    };
    let (earlier, later) = (sorted.slice(..all_but_one)?, sorted.slice(format.bytes()..)?);
    let offsets = kernels::run_offsets(&earlier, &later, Order::ascending(format)).collect()?;
    Ok(offsets.into_offsets(0, sorted.len() / format.bytes()))
}

fn move_into_rows(values: Route, indices: Indices, rows: usize) -> Result<Offsets> {
    Error::unless_sound(Fault::unless_countable(rows.saturating_add(1)))?;
    with_type!(u32::try_from(rows).is_ok(), K in [true => u32, false => u64] => {
        let mut keys = kernels::row_keys::<K>(indices.bytes, indices.format, rows).collect()?;
        Sort::ascending::<K>().up_to(rows.saturating_sub(1)).pairs(Route::in_place(&mut keys), values)?;
        let offsets = kernels::offsets_of_keys(&keys, rows).collect()?;
        // Offsets are trusted, so they must not come from a pass that was skipped.
        offsets.verify()?;
        Ok(offsets.into_offsets(0, keys.len()))
    })
}
