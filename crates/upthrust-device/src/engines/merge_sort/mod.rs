//! The kernels of the merge sort, and what they share: records, rows and buffers. Positions count from the range's
//! start.

pub mod rounds;
pub mod tiles;

use core::cmp::Ordering;
use core::marker::PhantomData;
use core::mem::MaybeUninit;

use crate::arch;
use crate::base::{Fault, Faults, Value, bisect, gallop};
use crate::engines::merge::splits::Splits;
use crate::engines::merge::tuning::tile_sort;
use crate::protocol::{View, item_at};
use crate::views::merge::inputs::Comparison;

/// What is moved for each item: how it is made from a position and its item, compared, and put at its final position.
#[derive(Clone, Copy)]
pub struct Records<Make, Compare, Put> {
    pub make: Make,
    pub compare: Compare,
    pub put: Put,
}

/// The positions of a row, which has some.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Row {
    pub start: usize,
    pub end: usize,
}

impl Row {
    /// The rounds after which it lies in one run.
    #[inline(always)]
    pub fn rounds<R>(self) -> u32 {
        usize::BITS - ((self.start / tile_len::<R>()) ^ ((self.end - 1) / tile_len::<R>())).leading_zeros()
    }
}

#[inline(always)]
pub const fn tile_len<R>() -> usize {
    const { tile_sort(size_of::<R>()).tile() }
}

/// The memory in which the launches of a sort meet.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct MergeSpace {
    /// Where the tiles of this round start.
    pub splits: Splits,
    /// The buffer that the launch before wrote.
    pub from: *mut u8,
    /// The buffer for the launch after, if there is one.
    pub to: *mut u8,
    /// The first row of each tile, which the tiles' sort notes.
    pub rows: *mut Row,
    /// The number of rounds before this one.
    pub round: u32,
}

// SAFETY: it only carries addresses, and using them is unsafe.
unsafe impl Sync for MergeSpace {}

/// One of a launch's buffers of records. It is aligned for the widest access that divides a record.
#[derive(Clone, Copy)]
pub struct Buffer<R>(*mut u8, PhantomData<R>);

// SAFETY: it only carries an address, and using that is unsafe.
unsafe impl<R: Value> Send for Buffer<R> {}
// SAFETY: as above.
unsafe impl<R: Value> Sync for Buffer<R> {}

impl<R: Value> Buffer<R> {
    #[inline(always)]
    pub fn at(address: *mut u8) -> Self {
        Self(address, PhantomData)
    }

    /// # Safety
    /// An earlier pass must have written the record.
    #[inline(always)]
    pub unsafe fn read(self, position: usize) -> R {
        let mut record = MaybeUninit::uninit();
        // SAFETY: the caller's promise.
        unsafe {
            arch::read_run(self.0.cast::<R>().add(position), record.as_mut_ptr(), 1);
            record.assume_init()
        }
    }

    /// # Safety
    /// The position must be within the buffer, and this thread's.
    #[inline(always)]
    pub unsafe fn write(self, position: usize, record: R) {
        // SAFETY: the caller's promise.
        unsafe { arch::write_run(self.0.cast::<R>().add(position), &record, 1) }
    }
}

/// A sort, as its kernels see it.
///
/// # Safety
/// The unsafe methods need a view that is ready to read, and a position below `len`.
pub trait Task: Sync {
    type Record: Value;
    const IN_ROWS: bool;
    const IS_FALLIBLE: bool;
    /// Whether making a record takes so little code that a thread's loads can be unrolled.
    const IS_PLAIN: bool;

    fn len(&self) -> usize;
    fn comparison(&self) -> impl Comparison<Self::Record>;
    unsafe fn read(&self, position: usize) -> Result<Self::Record, Fault>;
    /// Puts a record's item in the output. No other thread may put this position.
    unsafe fn put(&self, position: usize, record: Self::Record, faults: &mut Faults);
    /// The row that holds a position, and its number. It is found sooner after the number of an earlier row.
    unsafe fn row_at(&self, position: usize, after: Option<usize>) -> (Row, usize);
}

/// A range of a view that is being sorted.
pub struct Sorter<V, Records, const IN_ROWS: bool> {
    pub view: V,
    pub first: usize,
    pub len: usize,
    pub records: Records,
}

impl<V: View, R: Value, Make, Compare, Put, const IN_ROWS: bool> Task
    for Sorter<V, Records<Make, Compare, Put>, IN_ROWS>
where
    Make: Fn(usize, V::Item) -> R + Sync,
    Compare: Fn(&R, &R) -> Ordering + Value,
    Put: Fn(usize, R) -> Result<(), Fault> + Sync,
{
    type Record = R;
    const IN_ROWS: bool = IN_ROWS;
    const IS_FALLIBLE: bool = V::PROFILE.fallible;
    const IS_PLAIN: bool = V::PROFILE.stream > 0 && V::PROFILE.loaded <= 2 * size_of::<R>() + 4;

    #[inline(always)]
    fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    fn comparison(&self) -> impl Comparison<R> {
        self.records.compare
    }

    #[inline(always)]
    unsafe fn read(&self, position: usize) -> Result<R, Fault> {
        // SAFETY: the range is within the view.
        Ok((self.records.make)(self.first + position, unsafe { item_at(&self.view, self.first + position) }?))
    }

    #[inline(always)]
    unsafe fn put(&self, position: usize, record: R, faults: &mut Faults) {
        faults.ok((self.records.put)(self.first + position, record));
    }

    #[inline(always)]
    unsafe fn row_at(&self, position: usize, after: Option<usize>) -> (Row, usize) {
        if !IN_ROWS {
            return (Row { start: 0, end: self.len }, 0);
        }
        // SAFETY: the last row ends after the position, so the search finds one.
        let start_of = |row| unsafe { self.view.row_start(row) }.saturating_sub(self.first);
        let (is_earlier, rows) = (|row| start_of(row + 1) <= position, self.view.row_count());
        let number = match after {
            Some(earlier) => gallop(earlier + 1..rows, is_earlier),
            None => bisect(0..rows, is_earlier),
        };
        (Row { start: start_of(number), end: start_of(number + 1).min(self.len) }, number)
    }
}
