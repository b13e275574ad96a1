//! The greatest and the least numbers of each row.

use upthrust_device::internal::{Order, Sample, suits_picking};

use super::Sort;
use crate::algorithms::with_type;
use crate::kernels::selection as kernels;
use crate::{DeviceSlice, DeviceVec, Item, Jagged, Number, Offsets, Result, Values};

/// The best few numbers of each row, as [`DeviceSlice::top_k`] gives those of a slice. A shorter row gives all of its own,
/// so with a `k` of one these are the extremes of the rows that have any. They wait for the length of their result.
///
/// ```
/// use upthrust::{Device, Jagged};
///
/// let rows = Jagged::from_rows(&Device::best()?, [vec![5, 2, 7, 2], vec![], vec![9]])?;
/// assert_eq!(rows.top_k_within_rows(2)?.to_rows()?, [vec![7, 5], vec![], vec![9]]);
/// assert_eq!(rows.positions_of_bottom_k_within_rows(1)?.to_rows()?, [vec![1], vec![], vec![0]]);
/// # Ok::<(), upthrust::Error>(())
/// ```
impl<T: Number, V: Values<T>> Jagged<T, V> {
    /// The `k` greatest numbers of each row, from the greatest.
    pub fn top_k_within_rows(&self, k: usize) -> Result<Jagged<T>> {
        self.first_numbers(k, Order::descending(T::FORMAT))
    }

    /// The `k` least numbers of each row, from the least.
    pub fn bottom_k_within_rows(&self, k: usize) -> Result<Jagged<T>> {
        self.first_numbers(k, Order::ascending(T::FORMAT))
    }

    /// The indices at which [`gather_within_rows`](Self::gather_within_rows) gives
    /// [`top_k_within_rows`](Self::top_k_within_rows).
    pub fn positions_of_top_k_within_rows(&self, k: usize) -> Result<Jagged<usize>> {
        self.first_positions(k, Order::descending(T::FORMAT))
    }

    /// The same, for [`bottom_k_within_rows`](Self::bottom_k_within_rows).
    pub fn positions_of_bottom_k_within_rows(&self, k: usize) -> Result<Jagged<usize>> {
        self.first_positions(k, Order::ascending(T::FORMAT))
    }

    fn first_numbers(&self, k: usize, order: Order) -> Result<Jagged<T>> {
        if let Some(picked) = picked(self.values().cast(), self.offsets(), order, k)? {
            return self.gather_within_rows(&picked);
        }
        let sorted = match candidates(self.values().cast(), self.offsets(), order, k)? {
            Some(kept) => kept.among(self.values())?.sorted_rows(Sort::new(order)),
            None => self.sorted_rows(Sort::new(order)),
        };
        fronts(&sorted?, k)
    }

    fn first_positions(&self, k: usize, order: Order) -> Result<Jagged<usize>> {
        if let Some(picked) = picked(self.values().cast(), self.offsets(), order, k)? {
            return Ok(picked);
        }
        let Some(kept) = candidates(self.values().cast(), self.offsets(), order, k)? else {
            return fronts(&self.ranks_in_rows(Sort::new(order))?, k);
        };
        kept.within_rows.gather_within_rows(&fronts(&kept.among(self.values())?.ranks_in_rows(Sort::new(order))?, k)?)
    }
}

/// The first `k` items of each row.
fn fronts<T: Item>(rows: &Jagged<T>, k: usize) -> Result<Jagged<T>> {
    let (starts, lengths) = ranges_of_fronts(rows.offsets(), k, false)?;
    rows.values().gather_ranges(&starts, &lengths)
}

fn ranges_of_fronts(rows: &Offsets, k: usize, are_padded: bool) -> Result<(DeviceVec<usize>, DeviceVec<usize>)> {
    kernels::fronts(rows, k, are_padded).collect()
}

/// The positions within each row of its first `k` numbers in some order, if they are few enough to need no sort.
fn picked(numbers: &DeviceSlice<u8>, rows: &Offsets, order: Order, k: usize) -> Result<Option<Jagged<usize>>> {
    let padded = with_type!(order.format().bytes(), W in [1..=4 => u32, _ => u64] => {
        if !suits_picking::<W>(rows.len(), rows.total(), k) {
            return Ok(None);
        }
        kernels::least_of_rows::<W>(numbers, order, rows, k).collect()?
    });
    let (starts, lengths) = ranges_of_fronts(rows, k, true)?;
    padded.gather_ranges(&starts, &lengths).map(Some)
}

/// The positions of some numbers of each row, among which are its first `k` in some order.
struct Candidates {
    among_all: DeviceVec<usize>,
    within_rows: Jagged<usize>,
}

impl Candidates {
    fn among<T: Item>(&self, numbers: &DeviceSlice<T>) -> Result<Jagged<T>> {
        Jagged::new(numbers.gather(&self.among_all)?, self.within_rows.offsets().clone())
    }
}

/// There are none where it is quicker to sort all the numbers.
fn candidates(numbers: &DeviceSlice<u8>, rows: &Offsets, order: Order, k: usize) -> Result<Option<Candidates>> {
    let sample = Sample::of_rows(rows.total(), rows.len(), k.max(1));
    if sample.len == 0 {
        return Ok(None);
    }
    let sampled = kernels::sampled_ranks(numbers, order, sample).collect()?;
    let sampled_rows = kernels::sampled_offsets(rows.raw().0, rows.raw().1, sample).collect()?;
    let sorting = sampled_rows.into_offsets(0, sample.len).over(&sampled)?.argsort_within_rows()?;
    let (among_all, within_rows) =
        kernels::candidates_in_rows(numbers, order, rows, sample, &sampled, sorting.values()).collect()?;
    let kept_rows = among_all.lower_bound(&*rows.to_device_vec()?)?.into_offsets(0, among_all.len());
    Ok(Some(Candidates { among_all, within_rows: Jagged::new(within_rows, kept_rows)? }))
}
