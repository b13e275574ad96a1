//! Algorithms that move items of any type.

use super::{Erased, Indices, parts, with_unit};
use crate::{Count, Device, DeviceSlice, DeviceVec, Error, Integer, Item, Result, kernels};

/// Moving items.
///
/// ```
/// use upthrust::{Device, DeviceVec};
///
/// let device = Device::best()?;
/// let letters = DeviceVec::from_slice(&device, b"abc")?;
/// let indices = DeviceVec::from_slice(&device, &[2, 0, 2])?;
/// assert_eq!(letters.gather(&indices)?.to_vec()?, b"cac");
///
/// let mut slots = DeviceVec::filled(&device, b'.', 4)?;
/// slots.scatter(&indices, &letters)?;
/// assert_eq!(slots.to_vec()?, b"b.c.");
///
/// let (kept, rest) = letters.partition(&DeviceVec::from_slice(&device, &[true, false, true])?)?;
/// assert_eq!((kept.to_vec()?, rest.to_vec()?), (b"ac".into(), b"b".into()));
/// # Ok::<(), upthrust::Error>(())
/// ```
impl<T: Item> DeviceSlice<T> {
    /// Sets every item to `value`.
    pub fn fill(&mut self, value: T) -> Result<()> {
        fill(bytemuck::bytes_of(&value), self.cast_mut())
    }

    /// The items at `indices`.
    pub fn gather<I: Integer>(&self, indices: &DeviceSlice<I>) -> Result<DeviceVec<T>> {
        DeviceVec::written_by(self.device(), indices.len(), |output| self.gather_into(indices, output))
    }

    /// [`gather`](Self::gather), into an output as long as the indices.
    pub fn gather_into<I: Integer>(&self, indices: &DeviceSlice<I>, output: &mut Self) -> Result<()> {
        Error::unless_equal(indices.len(), output.len())?;
        gather(self.erased(), indices.indices(), output.cast_mut())
    }

    /// Writes each value to its index. Where an index repeats, the last value wins. If one is out of range, nothing is
    /// written.
    pub fn scatter<I: Integer>(&mut self, indices: &DeviceSlice<I>, values: &Self) -> Result<()> {
        Error::unless_equal(indices.len(), values.len())?;
        scatter_where(values.erased(), indices.indices(), &DeviceVec::new(self.device()), self.cast_mut())
    }

    /// [`scatter`](Self::scatter), without the memory and the atomics that settle repeated indices.
    ///
    /// # Safety
    /// No index may occur twice.
    pub unsafe fn scatter_unique<I: Integer>(&mut self, indices: &DeviceSlice<I>, values: &Self) -> Result<()> {
        Error::unless_equal(indices.len(), values.len())?;
        // SAFETY: the caller's promise.
        unsafe { scatter_unique(values.erased(), indices.indices(), self.cast_mut()) }
    }

    /// The items whose flag is set, in order. It waits for their number.
    pub fn compact(&self, mask: &DeviceSlice<bool>) -> Result<DeviceVec<T>> {
        DeviceVec::counted_by(self.device(), self.len(), |kept| self.compact_into(mask, kept))
    }

    /// [`compact`](Self::compact), into the front of an output that is long enough, without waiting.
    pub fn compact_into(&self, mask: &DeviceSlice<bool>, output: &mut Self) -> Result<Count> {
        Error::unless_equal(self.len(), mask.len())?;
        compact(self.erased(), mask, output.cast_mut())
    }

    /// The items whose flag is set, and the rest, both in order. It waits for their numbers.
    pub fn partition(&self, mask: &DeviceSlice<bool>) -> Result<(DeviceVec<T>, DeviceVec<T>)> {
        let side = || DeviceVec::unwritten(self.device(), self.len());
        let (mut first, mut second) = (side()?, side()?);
        let counts = self.partition_into(mask, &mut first, &mut second)?;
        Ok((first.trimmed(counts.0.get()?), second.trimmed(counts.1.get()?)))
    }

    /// [`partition`](Self::partition), into the fronts of outputs that are long enough, without waiting.
    pub fn partition_into(
        &self,
        mask: &DeviceSlice<bool>,
        first: &mut Self,
        second: &mut Self,
    ) -> Result<(Count, Count)> {
        Error::unless_equal(self.len(), mask.len())?;
        partition(self.erased(), mask, first.cast_mut(), second.cast_mut())
    }
}

fn fill(item: &[u8], output: &mut DeviceSlice<u8>) -> Result<()> {
    let (device, len, parts) = (output.device().clone(), output.len() / item.len(), parts(item.len()));
    with_unit!(item.len(), U => match parts.get() {
        1 => kernels::fill::<U>(&device, bytemuck::pod_read_unaligned(item), len).write_to(output.cast_mut()),
        _ => kernels::fill_parts::<U>(DeviceVec::from_slice(&device, item)?.cast(), parts, len).write_to(output.cast_mut()),
    })
    .map(drop)
}

pub(super) fn gather(
    Erased { bytes, item_size }: Erased,
    indices: Indices,
    output: &mut DeviceSlice<u8>,
) -> Result<()> {
    with_unit!(item_size, U => {
        kernels::gather::<U>(bytes.cast(), parts(item_size), indices.bytes, indices.format).write_to(output.cast_mut())
    })
    .map(drop)
}

/// An empty mask flags all.
pub(super) fn scatter_where(
    Erased { bytes, item_size }: Erased,
    indices: Indices,
    mask: &DeviceSlice<bool>,
    output: &mut DeviceSlice<u8>,
) -> Result<()> {
    with_unit!(item_size, U => {
        kernels::scatter_where::<U>(bytes.cast(), parts(item_size), indices.bytes, indices.format, mask, output.cast_mut()).run()
    })
    .map(drop)
}

/// # Safety
/// No index may occur twice.
unsafe fn scatter_unique(
    Erased { bytes, item_size }: Erased,
    indices: Indices,
    output: &mut DeviceSlice<u8>,
) -> Result<()> {
    // SAFETY: the caller's promise.
    with_unit!(item_size, U => unsafe {
        kernels::scatter_unique::<U>(bytes.cast(), parts(item_size), indices.bytes, indices.format, output.cast_mut()).run()
    })
    .map(drop)
}

fn compact(
    Erased { bytes, item_size }: Erased,
    mask: &DeviceSlice<bool>,
    output: &mut DeviceSlice<u8>,
) -> Result<Count> {
    let parts = parts(item_size);
    with_unit!(item_size, U => kernels::compact::<U>(bytes.cast(), parts, mask).in_parts(parts).write_to(output.cast_mut()))
}

fn partition(
    Erased { bytes, item_size }: Erased,
    mask: &DeviceSlice<bool>,
    first: &mut DeviceSlice<u8>,
    second: &mut DeviceSlice<u8>,
) -> Result<(Count, Count)> {
    let parts = parts(item_size);
    with_unit!(item_size, U => {
        kernels::partition::<U>(bytes.cast(), parts, mask).in_parts(parts).split_to(first.cast_mut(), second.cast_mut())
    })
}

impl<T: Item> DeviceVec<T> {
    /// `len` copies of a value.
    pub fn filled(device: &Device, value: T, len: usize) -> Result<Self> {
        Self::written_by(device, len, |vec| vec.fill(value))
    }

    /// Truncates, or appends copies of `value`.
    pub fn resize(&mut self, len: usize, value: T) -> Result<()> {
        self.truncate(len);
        // SAFETY: a fill writes every item.
        unsafe { self.append(len - self.len(), |tail| tail.fill(value)) }
    }
}
