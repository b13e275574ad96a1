//! Algorithms on runs of equal keys.

use upthrust_device::internal::{Combine, Format};

use super::{with_arithmetic, with_bits, with_type};
use crate::kernels;
use crate::{Count, DeviceSlice, DeviceVec, Error, Integer, Item, Number, Offsets, Operator, Result, Sum};

/// Work on runs of consecutive equal keys, which need not be sorted. Keys are compared by `==`, so each NaN is a run of
/// its own, and a run's key is its first. An integer [`Sum`] that does not fit is an error, at its position in the result.
///
/// ```
/// use upthrust::{Device, DeviceVec, Sum};
///
/// let device = Device::best()?;
/// let (keys, values) = (DeviceVec::from_slice(&device, b"aaba")?, DeviceVec::from_slice(&device, &[1, 2, 3, 4])?);
/// assert_eq!(values.inclusive_scan_by_key(&keys, Sum)?.to_vec()?, [1, 3, 3, 4]);
/// let (firsts, sums) = values.reduce_by_key(&keys, Sum)?;
/// assert_eq!((firsts.to_vec()?, sums.to_vec()?), (b"aba".into(), vec![3, 3, 4]));
///
/// let (letters, lengths) = keys.run_length_encode()?;
/// assert_eq!(lengths.to_vec()?, [2, 1, 1]);
/// assert!(letters.run_length_decode(&lengths)?.equals(&keys)?);
/// # Ok::<(), upthrust::Error>(())
/// ```
impl<T: Number> DeviceSlice<T> {
    /// The running totals within each run, each including its own item.
    pub fn inclusive_scan_by_key<K: Number>(
        &self,
        keys: &DeviceSlice<K>,
        operator: impl Operator,
    ) -> Result<DeviceVec<T>> {
        DeviceVec::written_by(self.device(), self.len(), |output| {
            self.inclusive_scan_by_key_into(keys, operator, output)
        })
    }

    /// [`inclusive_scan_by_key`](Self::inclusive_scan_by_key), into an output of the same length.
    pub fn inclusive_scan_by_key_into<K: Number>(
        &self,
        keys: &DeviceSlice<K>,
        operator: impl Operator,
        output: &mut Self,
    ) -> Result<()> {
        self.scan_runs(&keys.heads_to_scan(self.len())?, None, operator, output)
    }

    /// For each item, the total of `initial` and the items before it in its run.
    pub fn exclusive_scan_by_key<K: Number>(
        &self,
        keys: &DeviceSlice<K>,
        initial: T,
        operator: impl Operator,
    ) -> Result<DeviceVec<T>> {
        DeviceVec::written_by(self.device(), self.len(), |output| {
            self.exclusive_scan_by_key_into(keys, initial, operator, output)
        })
    }

    /// [`exclusive_scan_by_key`](Self::exclusive_scan_by_key), into an output of the same length.
    pub fn exclusive_scan_by_key_into<K: Number>(
        &self,
        keys: &DeviceSlice<K>,
        initial: T,
        operator: impl Operator,
        output: &mut Self,
    ) -> Result<()> {
        self.scan_runs(&keys.heads_to_scan(self.len())?, Some(initial), operator, output)
    }

    pub(super) fn scan_runs<O: Operator>(
        &self,
        heads: &Heads,
        exclusive_from: Option<T>,
        _operator: O,
        output: &mut Self,
    ) -> Result<()> {
        Error::unless_equal(self.len(), output.len())?;
        scan_runs(heads, self.cast(), Combine::of::<O, T>(), exclusive_from.map(T::to_bits), output.cast_mut())
    }

    /// The key and the total of each run. It waits for their number.
    pub fn reduce_by_key<K: Number>(
        &self,
        keys: &DeviceSlice<K>,
        operator: impl Operator,
    ) -> Result<(DeviceVec<K>, DeviceVec<T>)> {
        keys.for_each_run(|firsts, totals| self.reduce_by_key_into(keys, operator, firsts, totals))
    }

    /// [`reduce_by_key`](Self::reduce_by_key), into the fronts of two equally long outputs that have room, without
    /// waiting.
    pub fn reduce_by_key_into<K: Number, O: Operator>(
        &self,
        keys: &DeviceSlice<K>,
        operator: O,
        first_keys: &mut DeviceSlice<K>,
        totals: &mut Self,
    ) -> Result<Count> {
        self.reduce_runs_into(&keys.heads(self.len())?, keys, operator, first_keys, totals)
    }

    pub(super) fn reduce_runs_into<K: Number, O: Operator>(
        &self,
        heads: &Heads,
        keys: &DeviceSlice<K>,
        _operator: O,
        first_keys: &mut DeviceSlice<K>,
        totals: &mut Self,
    ) -> Result<Count> {
        Error::unless_equal(self.len(), keys.len())?;
        Error::unless_equal(first_keys.len(), totals.len())?;
        let values = Some((self.cast(), Combine::of::<O, T>()));
        // SAFETY: the lengths are equal, and the bytes are those of whole numbers.
        unsafe { reduce_runs(heads, values, (keys.cast(), K::FORMAT, first_keys.cast_mut()), totals.cast_mut()) }
    }

    /// Each run of equal items, as its first item and its length. It waits for their number.
    pub fn run_length_encode(&self) -> Result<(DeviceVec<T>, DeviceVec<usize>)> {
        self.count_runs(&self.heads(self.len())?)
    }

    /// The heads must be of these items.
    pub(super) fn count_runs(&self, heads: &Heads) -> Result<(DeviceVec<T>, DeviceVec<usize>)> {
        // SAFETY: as in `reduce_runs_into`.
        self.for_each_run(|firsts, lengths| unsafe {
            reduce_runs(heads, None, (self.cast(), T::FORMAT, firsts.cast_mut()), lengths.cast_mut())
        })
    }

    /// The first item of each run of equal items. It waits for their number.
    #[doc(alias = "dedup")]
    pub fn unique(&self) -> Result<DeviceVec<T>> {
        DeviceVec::counted_by(self.device(), self.len(), |firsts| self.unique_into(firsts))
    }

    /// [`unique`](Self::unique), into the front of an output that is long enough, without waiting.
    pub fn unique_into(&self, output: &mut Self) -> Result<Count> {
        dedup(self.cast(), T::FORMAT, output.cast_mut())
    }

    /// Gives `write` two outputs as long as these keys, and keeps as much of them as it counts.
    pub(super) fn for_each_run<U: Item>(
        &self,
        write: impl FnOnce(&mut Self, &mut DeviceSlice<U>) -> Result<Count>,
    ) -> Result<(DeviceVec<T>, DeviceVec<U>)> {
        let (mut firsts, mut totals) =
            (DeviceVec::unwritten(self.device(), self.len())?, DeviceVec::unwritten(self.device(), self.len())?);
        let len = write(&mut firsts, &mut totals)?.get()?;
        Ok((firsts.trimmed(len), totals.trimmed(len)))
    }

    /// The heads of these keys, of which there must be `len`.
    pub(super) fn heads(&self, len: usize) -> Result<Heads<'_>> {
        Error::unless_equal(self.len(), len)?;
        Ok(Heads::Keys(self.cast(), T::FORMAT))
    }

    /// The same for a scan, which moves so much more that a pass for flags costs it little.
    fn heads_to_scan(&self, len: usize) -> Result<Heads<'_>> {
        let heads = self.heads(len)?;
        Ok(if matches!(size_of::<T>(), 2 | 8) { Heads::Flags(self.head_flags()?) } else { heads })
    }

    pub(super) fn head_flags(&self) -> Result<DeviceVec<bool>> {
        head_flags(self.cast(), T::FORMAT)
    }
}

/// Sums by key that are taken in 64 bits. Narrower items are first copied at that width.
///
/// ```
/// use upthrust::{Device, DeviceVec};
///
/// let device = Device::best()?;
/// let (keys, bytes) = (DeviceVec::from_slice(&device, b"aab")?, DeviceVec::from_slice(&device, &[200u8, 100, 7])?);
/// assert_eq!(bytes.widened_sum_by_key(&keys)?.1.to_vec()?, [300u64, 7]);
/// assert_eq!(bytes.widened_inclusive_sum_by_key(&keys)?.to_vec()?, [200, 300, 7]);
/// assert_eq!(bytes.widened_exclusive_sum_by_key(&keys, 1000)?.to_vec()?, [1000, 1200, 1000]);
/// # Ok::<(), upthrust::Error>(())
/// ```
impl<T: Number> DeviceSlice<T> {
    /// The key and the sum of each run. It waits for their number.
    pub fn widened_sum_by_key<K: Number>(&self, keys: &DeviceSlice<K>) -> Result<(DeviceVec<K>, DeviceVec<T::Wide>)> {
        self.with_widened(|wide| wide.reduce_by_key(keys, Sum))
    }

    /// The running sums within each run, each including its own item.
    pub fn widened_inclusive_sum_by_key<K: Number>(&self, keys: &DeviceSlice<K>) -> Result<DeviceVec<T::Wide>> {
        self.with_widened(|wide| wide.inclusive_scan_by_key(keys, Sum))
    }

    /// For each item, the sum of `initial` and the items before it in its run.
    pub fn widened_exclusive_sum_by_key<K: Number>(
        &self,
        keys: &DeviceSlice<K>,
        initial: T::Wide,
    ) -> Result<DeviceVec<T::Wide>> {
        self.with_widened(|wide| wide.exclusive_scan_by_key(keys, initial, Sum))
    }
}

impl<T: Number> DeviceVec<T> {
    /// Keeps the [`unique`](DeviceSlice::unique) items.
    pub fn dedup(&mut self) -> Result<()> {
        *self = self.unique()?;
        Ok(())
    }
}

impl<T: Item> DeviceSlice<T> {
    /// The key and the first item of each run of equal keys. It waits for their number.
    pub fn unique_by_key<K: Number>(&self, keys: &DeviceSlice<K>) -> Result<(DeviceVec<K>, DeviceVec<T>)> {
        Error::unless_equal(self.len(), keys.len())?;
        let heads = keys.head_flags()?;
        Ok((keys.compact(&heads)?, self.compact(&heads)?))
    }

    /// Undoes [`run_length_encode`](Self::run_length_encode). It is another name for [`expand`](Self::expand).
    pub fn run_length_decode<I: Integer>(&self, lengths: &DeviceSlice<I>) -> Result<DeviceVec<T>> {
        self.expand(lengths)
    }
}

/// Where runs begin. The kernels compare keys of the commoner sizes themselves.
pub(super) enum Heads<'a> {
    Keys(&'a DeviceSlice<u8>, Format),
    Flags(DeviceVec<bool>),
}

impl Heads<'_> {
    fn as_arguments(&self) -> (&DeviceSlice<u8>, Format, bool) {
        match self {
            Self::Keys(keys, format) => (keys, *format, false),
            Self::Flags(flags) => (flags.cast(), u8::FORMAT, true),
        }
    }
}

fn head_flags(keys: &DeviceSlice<u8>, format: Format) -> Result<DeviceVec<bool>> {
    with_bits!(format.bytes(), T => kernels::head_flags::<T>(keys.cast(), format).collect())
}

fn dedup(items: &DeviceSlice<u8>, format: Format, output: &mut DeviceSlice<u8>) -> Result<Count> {
    with_bits!(format.bytes(), T => kernels::dedup::<T>(items.cast(), format).write_to(output.cast_mut()))
}

fn scan_runs(
    heads: &Heads,
    values: &DeviceSlice<u8>,
    combine: Combine,
    exclusive_from: Option<u64>,
    output: &mut DeviceSlice<u8>,
) -> Result<()> {
    let ((heads, format, are_flags), initial) = (heads.as_arguments(), exclusive_from.unwrap_or(0));
    with_type!(format.bytes(), H in [4 => u32, _ => u8] => with_arithmetic!(combine, A => {
        kernels::scan_runs::<A, H>(heads.cast(), format, are_flags, values.cast(), combine, initial, exclusive_from.is_some())
            .write_to(output.cast_mut())
    }))
    .map(drop)
}

/// Without values, it counts the keys of each run.
///
/// # Safety
/// As for `kernels::reduce_runs`.
unsafe fn reduce_runs(
    heads: &Heads,
    values: Option<(&DeviceSlice<u8>, Combine)>,
    (keys, key_format, firsts): (&DeviceSlice<u8>, Format, &mut DeviceSlice<u8>),
    totals: &mut DeviceSlice<u8>,
) -> Result<Count> {
    let (heads, format, are_flags) = heads.as_arguments();
    // SAFETY: the caller's promise.
    unsafe {
        with_bits!(format.bytes(), H => match values {
            Some((values, combine)) => with_arithmetic!(combine, A => {
                kernels::reduce_runs::<A, H>(heads.cast(), format, are_flags, values.cast(), combine, keys, key_format, firsts)
                    .write_to(totals.cast_mut())
            }),
            None => kernels::count_runs::<H>(heads.cast(), format, are_flags, keys, key_format, firsts).write_to(totals.cast_mut()),
        })
    }
}

pub(super) fn reduce_rows(
    values: &DeviceSlice<u8>,
    offsets: &Offsets,
    combine: Combine,
    initial: u64,
    output: &mut DeviceSlice<u8>,
) -> Result<()> {
    with_arithmetic!(combine, A => kernels::reduce_rows::<A>(values.cast(), offsets, combine, initial).write_to(output.cast_mut())).map(drop)
}
