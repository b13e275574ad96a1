//! Work that stays within each row. It is spread evenly, whatever the rows' lengths.

use upthrust_device::internal::Combine;

use crate::algorithms::runs::{Heads, reduce_rows};
use crate::{DeviceSlice, DeviceVec, Error, Item, Jagged, Number, Offsets, Operator, Result, Sum, Values, kernels};

/// Arithmetic within rows. An integer [`Sum`] that does not fit is an error, at its position in the result.
///
/// ```
/// use upthrust::{Device, Jagged, Max, Sum};
///
/// let rows = Jagged::from_rows(&Device::best()?, [vec![1, 1, 5], vec![], vec![5, 2]])?;
/// assert_eq!(rows.sum_rows()?.to_vec()?, [7, 0, 7]);
/// assert_eq!(rows.reduce_rows(-1, Max)?.to_vec()?, [5, -1, 5]);
/// assert_eq!(rows.inclusive_scan_within_rows(Sum)?.to_rows()?, [vec![1, 2, 7], vec![], vec![5, 7]]);
/// assert_eq!(rows.unique_within_rows()?.to_rows()?, [vec![1, 5], vec![], vec![5, 2]]);
/// # Ok::<(), upthrust::Error>(())
/// ```
impl<T: Number, V: Values<T>> Jagged<T, V> {
    /// For each row, the total of `initial` and its items.
    #[doc(alias = "segmented_reduce")]
    pub fn reduce_rows(&self, initial: T, operator: impl Operator) -> Result<DeviceVec<T>> {
        DeviceVec::written_by(self.device(), self.len(), |output| self.reduce_rows_into(initial, operator, output))
    }

    /// [`reduce_rows`](Self::reduce_rows), into an output with an item for each row.
    pub fn reduce_rows_into<O: Operator>(&self, initial: T, _operator: O, output: &mut DeviceSlice<T>) -> Result<()> {
        reduce_rows(self.values().cast(), self.offsets(), Combine::of::<O, T>(), initial.to_bits(), output.cast_mut())
    }

    /// The sum of each row.
    pub fn sum_rows(&self) -> Result<DeviceVec<T>> {
        self.reduce_rows(T::zeroed(), Sum)
    }

    /// The running totals within each row, each including its own item.
    #[doc(alias = "segmented_scan")]
    pub fn inclusive_scan_within_rows(&self, operator: impl Operator) -> Result<Jagged<T>> {
        self.scan_within_rows(None, operator)
    }

    /// For each item, the total of `initial` and the items before it in its row.
    pub fn exclusive_scan_within_rows(&self, initial: T, operator: impl Operator) -> Result<Jagged<T>> {
        self.scan_within_rows(Some(initial), operator)
    }

    fn scan_within_rows(&self, exclusive_from: Option<T>, operator: impl Operator) -> Result<Jagged<T>> {
        let heads =
            Heads::Flags(self.offsets().with_heads_set(DeviceVec::zeroed(self.device(), self.values().len())?)?);
        let scan = |output: &mut _| self.values().scan_runs(&heads, exclusive_from, operator, output);
        Jagged::new(DeviceVec::written_by(self.device(), self.values().len(), scan)?, self.offsets().clone())
    }

    /// The [`unique`](DeviceSlice::unique) items of each row. It waits for their number.
    pub fn unique_within_rows(&self) -> Result<Jagged<T>> {
        self.compact_within_rows(&self.offsets().with_heads_set(self.values().head_flags()?)?)
    }
}

/// Sums within rows that are taken in 64 bits. Narrower items are first copied at that width.
///
/// ```
/// use upthrust::{Device, Jagged};
///
/// let rows = Jagged::from_rows(&Device::best()?, [vec![200u8, 100], vec![7]])?;
/// assert_eq!(rows.widened_sum_rows()?.to_vec()?, [300u64, 7]);
/// assert_eq!(rows.widened_inclusive_sum_within_rows()?.to_rows()?, [vec![200, 300], vec![7]]);
/// assert_eq!(rows.widened_exclusive_sum_within_rows(1000)?.to_rows()?, [vec![1000, 1200], vec![1000]]);
/// # Ok::<(), upthrust::Error>(())
/// ```
impl<T: Number, V: Values<T>> Jagged<T, V> {
    /// The sum of each row.
    pub fn widened_sum_rows(&self) -> Result<DeviceVec<T::Wide>> {
        self.values().with_widened(|wide| self.offsets().over(wide)?.sum_rows())
    }

    /// The running sums within each row, each including its own item.
    pub fn widened_inclusive_sum_within_rows(&self) -> Result<Jagged<T::Wide>> {
        self.values().with_widened(|wide| self.offsets().over(wide)?.inclusive_scan_within_rows(Sum))
    }

    /// For each item, the sum of `initial` and the items before it in its row.
    pub fn widened_exclusive_sum_within_rows(&self, initial: T::Wide) -> Result<Jagged<T::Wide>> {
        self.values().with_widened(|wide| self.offsets().over(wide)?.exclusive_scan_within_rows(initial, Sum))
    }
}

impl<T: Item, V: Values<T>> Jagged<T, V> {
    /// Keeps the items whose flag is set, and all the rows. The mask has a flag for each of the values. It waits for
    /// the number that are set.
    ///
    /// ```
    /// use upthrust::{Device, Jagged};
    ///
    /// let rows = Jagged::from_rows(&Device::best()?, [vec![4, 6], vec![1]])?;
    /// assert_eq!(rows.compact_within_rows(&rows.values().flags_in(5..)?)?.to_rows()?, [vec![6], vec![]]);
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    pub fn compact_within_rows(&self, mask: &DeviceSlice<bool>) -> Result<Jagged<T>> {
        Error::unless_equal(self.values().len(), mask.len())?;
        let offsets = self.offsets().of_flags(mask)?;
        let mut values = DeviceVec::unwritten(self.device(), offsets.total())?;
        self.values().compact_into(mask, &mut values)?;
        Jagged::new(values, offsets)
    }
}

/// What each item can learn from its row.
///
/// ```
/// use upthrust::{Device, DeviceVec, Offsets};
///
/// let device = Device::best()?;
/// let offsets = Offsets::from_host(&device, &[0, 2, 2, 3])?;
/// assert_eq!((offsets.row_indices()?.to_vec()?, offsets.ranks()?.to_vec()?), (vec![0, 0, 2], vec![0, 1, 0]));
/// assert_eq!(offsets.broadcast(&DeviceVec::from_slice(&device, b"abc")?)?.values().to_vec()?, b"aac");
/// # Ok::<(), upthrust::Error>(())
/// ```
impl Offsets {
    /// The number of each item's row.
    pub fn row_indices(&self) -> Result<DeviceVec<usize>> {
        kernels::places(self, false).collect()
    }

    /// The position of each item within its row.
    pub fn ranks(&self) -> Result<DeviceVec<usize>> {
        kernels::places(self, true).collect()
    }

    /// Rows in which each item is the value of its row.
    pub fn broadcast<T: Item>(&self, values: &DeviceSlice<T>) -> Result<Jagged<T>> {
        Error::unless_equal(values.len(), self.len())?;
        let items = DeviceVec::written_by(self.device(), self.total(), |output| values.expand_into(self, output))?;
        Jagged::new(items, self.clone())
    }

    fn with_heads_set(&self, mut flags: DeviceVec<bool>) -> Result<DeviceVec<bool>> {
        kernels::flag_row_heads(self, &mut flags).run()?;
        Ok(flags)
    }

    /// The offsets of these rows, if they kept only their flagged items.
    fn of_flags(&self, mask: &DeviceSlice<bool>) -> Result<Self> {
        Self::from_lengths(&*kernels::flags_in_rows(mask, self).collect()?)
    }
}
