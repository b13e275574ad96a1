//! The cartesian product of jagged arrays. That of several is the product of all but the last, times the last.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Range, RangeBounds};
use std::sync::OnceLock;

use upthrust_device::internal::{Divisor, ProductWindow};

use crate::algorithms::{parts, with_unit};
use crate::memory::resolve;
use crate::runtime::Region;
use crate::{Cause, DeviceVec, Error, Item, Jagged, Offsets, Result, Values, kernels};

/// The cartesian product of jagged arrays, not yet computed. Each of its rows joins one row of each array, with the
/// first array's varying slowest. Any range of its rows can be computed alone, so it may be far larger than memory.
///
/// ```
/// use upthrust::{Device, Jagged, Product};
///
/// let device = Device::best()?;
/// let (a, b) = (Jagged::from_rows(&device, ["a", "bc"])?, Jagged::from_rows(&device, ["", "-"])?);
/// let product = Product::of(&a).and(&b)?.and(&a)?;
/// assert_eq!(product.len(), 8);
/// assert_eq!(product.rows(3..5)?.to_rows()?, [&b"a-bc"[..], b"bca"]);
///
/// for batch in product.batches(1 << 20) {
///     println!("{:?}", batch?);
/// }
/// # Ok::<(), upthrust::Error>(())
/// ```
#[derive(Clone)]
pub struct Product<'a, T> {
    factors: Factors,
    borrow: PhantomData<&'a [T]>,
}

impl<'a, T: Item> Product<'a, T> {
    /// The product of one array, which is that array.
    pub fn of(first: &'a Jagged<T, impl Values<T>>) -> Self {
        let factor = Factor::new(first, first.len(), first.values().len());
        Self { factors: Factors { list: vec![factor], item_size: size_of::<T>() }, borrow: PhantomData }
    }

    /// This product, times one more array. It is an error, at that array's position, if the rows and the items of the
    /// result come to 2^63.
    pub fn and(mut self, next: &'a Jagged<T, impl Values<T>>) -> Result<Self> {
        self.factors.last().offsets.device().expect_same(next.device())?;
        let [rows, items, next_rows, next_items] =
            [self.len(), self.total(), next.len(), next.values().len()].map(|n| n as u128);
        let (rows, items) = (rows * next_rows, items * next_rows + next_items * rows);
        if rows + items > isize::MAX as u128 {
            return Err(Error::at(Cause::Overflow, self.factors.list.len()));
        }
        self.factors.list.push(Factor::new(next, rows as usize, items as usize));
        Ok(self)
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.factors.last().product_rows
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of items in all rows.
    pub fn total(&self) -> usize {
        self.factors.last().product_items
    }

    /// Computes a range of rows. It waits for a few offsets, unless the range is the whole.
    pub fn rows(&self, rows: impl RangeBounds<usize>) -> Result<Jagged<T>> {
        let (offsets, values) = self.factors.compute(self.factors.list.len() - 1, resolve(rows, self.len())?)?;
        let values = match self.factors.list.len() {
            1 => values.items().to_device_vec()?,
            _ => values.into_vec(),
        };
        Jagged::new(values, offsets)
    }

    /// Computes all rows, in order, in batches whose rows and items together are at most `limit`. A row that exceeds
    /// that is a batch of its own. After an error there are no more.
    pub fn batches(&self, limit: usize) -> impl Iterator<Item = Result<Jagged<T>>> {
        let mut start = 0;
        std::iter::from_fn(move || {
            let first = std::mem::replace(&mut start, self.len());
            (first < self.len()).then(|| {
                let end = self.factors.batch_end(first, limit)?;
                self.rows(first..end).inspect(|_| start = end)
            })
        })
    }
}

impl<T: Item> fmt::Debug for Product<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Product").field("rows", &self.len()).field("total", &self.total()).finish()
    }
}

#[derive(Clone)]
struct Factor {
    offsets: Offsets,
    /// The offsets counted in parts of items, kept because every batch needs them.
    units: OnceLock<Offsets>,
    values: Region,
    /// The size of the product of the factors up to this one.
    product_rows: usize,
    product_items: usize,
}

impl Factor {
    fn new<T: Item>(array: &Jagged<T, impl Values<T>>, product_rows: usize, product_items: usize) -> Self {
        let (offsets, values) = (array.offsets().clone(), array.values().region().clone());
        Self { offsets, units: OnceLock::new(), values, product_rows, product_items }
    }

    fn units(&self, parts: usize) -> Result<&Offsets> {
        if let Some(units) = self.units.get() {
            return Ok(units);
        }
        let units = self.offsets.scaled(parts)?;
        Ok(self.units.get_or_init(|| units))
    }
}

/// A `level` names the product of the factors up to that one.
#[derive(Clone)]
struct Factors {
    list: Vec<Factor>,
    item_size: usize,
}

impl Factors {
    fn last(&self) -> &Factor {
        &self.list[self.list.len() - 1]
    }

    /// The positions of a row's items, by the closed form that the kernels use.
    fn locate(&self, level: usize, row: usize) -> Result<Range<usize>> {
        let own = &self.list[level].offsets;
        if level == 0 {
            return own.get(row);
        }
        let (i, j) = (row / own.len(), row % own.len());
        let (left, right) = (self.locate(level - 1, i)?, own.get(j)?);
        let start = left.start * own.len() + i * own.total() + j * left.len() + right.start;
        Ok(start..start + left.len() + right.len())
    }

    fn start_of(&self, level: usize, row: usize) -> Result<usize> {
        match row {
            0 => Ok(0),
            _ if row == self.list[level].product_rows => Ok(self.list[level].product_items),
            _ => Ok(self.locate(level, row)?.start),
        }
    }

    /// Each probe is a wait, so the search starts from the average and stops at a batch that is half full.
    fn batch_end(&self, first: usize, limit: usize) -> Result<usize> {
        let (level, Factor { product_rows, product_items, .. }) = (self.list.len() - 1, self.last());
        let items_before = self.start_of(level, first)?;
        let (mut fits, mut most) = (first + 1, first.saturating_add(limit).min(*product_rows));
        let mut probe = first.saturating_add(limit / (1 + product_items.div_ceil(*product_rows)));
        while fits < most {
            probe = probe.clamp(fits + 1, most);
            match probe - first + self.start_of(level, probe)? - items_before {
                size if size > limit => most = probe - 1,
                size if size > limit / 2 => return Ok(probe),
                _ => fits = probe,
            }
            probe = fits + (most - fits).div_ceil(2);
        }
        Ok(fits)
    }

    /// The offsets and the values of some rows. At level 0 they are the factor's own memory.
    fn compute(&self, level: usize, rows: Range<usize>) -> Result<(Offsets, Region)> {
        let (right, size) = (&self.list[level], self.item_size);
        let device = right.offsets.device();
        if level == 0 {
            let (offsets, items) = right.offsets.slice(rows)?;
            return Ok((offsets, right.values.part(items.start * size..items.end * size)));
        }
        if rows.is_empty() {
            let values = Region::unwritten(device, 0, size)?;
            for factor in &self.list[..=level] {
                values.note_write(&[], &factor.values.pending_statuses());
            }
            return Ok((Offsets::from_host(device, &[0])?, values));
        }
        let right_rows = right.offsets.len();
        let left_rows = rows.start / right_rows..rows.end.div_ceil(right_rows);
        let (band_row, start) = (left_rows.start * right_rows, self.start_of(level, rows.start)?);
        let window = ProductWindow {
            right_rows: Divisor::new(right_rows),
            skipped_rows: rows.start - band_row,
            skipped_items: start - self.start_of(level, band_row)?,
            rows: rows.len(),
            items: self.start_of(level, rows.end)? - start,
        };
        // Both are allocated first, so that a result too large for memory costs no work.
        let mut values = Region::unwritten(device, window.items, size)?;
        let mut offsets = DeviceVec::unwritten(device, window.rows + 1)?;
        let (left_offsets, left_values) = self.compute(level - 1, left_rows)?;
        // SAFETY: the window was worked out from these factors' offsets, and has a row.
        unsafe { kernels::product_offsets(&left_offsets, &right.offsets, window) }.write_to(&mut offsets)?;

        let parts = parts(size).get();
        let (left_units, right_units) = (left_offsets.scaled(parts)?, right.units(parts)?);
        let in_units =
            ProductWindow { skipped_items: window.skipped_items * parts, items: window.items * parts, ..window };
        with_unit!(size, U => {
            let left = left_units.over(left_values.items::<U>())?;
            let right = right_units.over(right.values.items::<U>())?;
            // SAFETY: as above, with every length scaled alike.
            unsafe { kernels::product_items(&left, &right, in_units) }.write_to(values.items_mut())?
        });
        Ok((offsets.into_offsets(0, window.items), values))
    }
}
