//! The greatest and the least numbers, without sorting the rest.

use upthrust_device::internal::{Order, Sample};

use super::Sort;
use crate::algorithms::with_bits;
use crate::kernels::selection as kernels;
use crate::{Cause, DeviceSlice, DeviceVec, Number, Result};

/// The best few numbers, in the order of [`sort_cmp`](Number::sort_cmp), so a NaN is the greatest. Ties go to the earlier
/// item. If there are fewer than `k` numbers, all of them are given. Where `k` is a small share of many numbers, these
/// read them once, and wait to learn how many they must sort.
///
/// ```
/// use upthrust::{Device, DeviceVec};
///
/// let scores = DeviceVec::from_slice(&Device::best()?, &[0.5, 7.0, 2.0, 7.0])?;
/// assert_eq!((scores.top_k(3)?.to_vec()?, scores.bottom_k(1)?.to_vec()?), (vec![7.0, 7.0, 2.0], vec![0.5]));
/// assert_eq!((scores.positions_of_top_k(2)?.to_vec()?, scores.nth_least(1)?), (vec![1, 3], Some(2.0)));
/// # Ok::<(), upthrust::Error>(())
/// ```
impl<T: Number> DeviceSlice<T> {
    /// The `k` greatest numbers, from the greatest.
    pub fn top_k(&self, k: usize) -> Result<DeviceVec<T>> {
        self.first_numbers(k, Order::descending(T::FORMAT))
    }

    /// The `k` least numbers, from the least.
    pub fn bottom_k(&self, k: usize) -> Result<DeviceVec<T>> {
        self.first_numbers(k, Order::ascending(T::FORMAT))
    }

    /// The positions of [`top_k`](Self::top_k), at which to [`gather`](Self::gather) what goes with those numbers.
    pub fn positions_of_top_k(&self, k: usize) -> Result<DeviceVec<usize>> {
        self.first_positions(k, Order::descending(T::FORMAT))
    }

    /// The positions of [`bottom_k`](Self::bottom_k).
    pub fn positions_of_bottom_k(&self, k: usize) -> Result<DeviceVec<usize>> {
        self.first_positions(k, Order::ascending(T::FORMAT))
    }

    /// Waits for the number that sorting would put at position `n`, if there are that many. It sorts about `n` numbers.
    #[doc(alias("nth_element", "select_nth"))]
    pub fn nth_least(&self, n: usize) -> Result<Option<T>> {
        if n < self.len() { self.bottom_k(n + 1)?.get(n).map(Some) } else { self.verify().map(|()| None) }
    }

    fn first_numbers(&self, k: usize, order: Order) -> Result<DeviceVec<T>> {
        match self.sampled_first_positions(k, order)? {
            Some(positions) => self.gather(&positions),
            None => self.sorted_keys(Sort::new(order))?.into_front(k),
        }
    }

    fn first_positions(&self, k: usize, order: Order) -> Result<DeviceVec<usize>> {
        match self.sampled_first_positions(k, order)? {
            Some(positions) => Ok(positions),
            None => Sort::new(order).ranks(self.erased())?.into_front(k),
        }
    }

    /// The positions of the first `k` in an order, if a sample narrows them down.
    fn sampled_first_positions(&self, k: usize, order: Order) -> Result<Option<DeviceVec<usize>>> {
        let Some(candidates) = candidates(self.cast(), order, k)? else { return Ok(None) };
        let sorting = Sort::new(order).ranks(self.gather(&candidates)?.erased())?;
        candidates.gather(&sorting.slice(..k)?).map(Some)
    }
}

impl<T: Number> DeviceVec<T> {
    /// The first `len` items, in memory that suits them.
    fn into_front(self, len: usize) -> Result<Self> {
        if len < self.len() { self.slice(..len)?.to_device_vec() } else { Ok(self) }
    }
}

/// The positions of some numbers that include the first `k` in an order, unless a sample leaves too many or too few.
fn candidates(numbers: &DeviceSlice<u8>, order: Order, k: usize) -> Result<Option<DeviceVec<usize>>> {
    let sample = Sample::new(numbers.len() / order.format().bytes(), k.max(1));
    if sample.len == 0 {
        return Ok(None);
    }
    let ranks = kernels::sampled_ranks(numbers, order, sample).collect()?;
    let number = ranks.argsort()?.get(sample.cut)?;
    let (last, last_rank) = (sample.position(number), ranks.get(number)?);
    // With room for all that are likely, the pass is one launch. Collecting them would start with short trial pieces.
    let positions = DeviceVec::counted_by(numbers.device(), sample.most_likely_kept(), |positions| {
        with_bits!(order.format().bytes(), T => {
            kernels::candidates::<T>(numbers.cast(), order, last, last_rank).write_to(positions)
        })
    });
    match positions {
        Err(error) if error.bad_data().is_some_and(|(cause, _)| cause == Cause::OutputTooSmall) => Ok(None),
        positions => positions.map(|positions| Some(positions).filter(|positions| positions.len() >= k)),
    }
}
