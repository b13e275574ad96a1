//! The stable merge sort, of a whole view or within its rows.
//!
//! The first launch sorts each tile. Each later round merges runs of tiles in pairs, from one buffer to the other. A row
//! takes part only until it lies in one run, and its last round writes it to the output, so short rows cost little more
//! than the first launch. A whole view is one row.

use core::cmp::Ordering;

use crate::base::Value;
use crate::engines::merge::splits::Splits;
use crate::engines::merge::tiled::Tiling;
use crate::engines::merge::tuning::WIDEST_SORTED_ITEM;
use crate::engines::merge_sort::rounds::MergeRound;
use crate::engines::merge_sort::tiles::SortTiles;
use crate::engines::merge_sort::{MergeSpace, Records, Row, Sorter, Task, rounds, tile_len};
use crate::protocol::{
    Accepts, Algorithm, Checked, Division, Fusing, Launches, Length, Nth, Profile, Room, Sink, Terms, View, Work,
    item_at,
};
use crate::views::merge::inputs::Comparison;

/// A comparison of items by their keys.
pub trait KeyOrder<T>: Value {
    type Key: Value;
    fn key(&self, item: &T) -> Self::Key;
    fn compare(&self, left: &Self::Key, right: &Self::Key) -> Ordering;
}

/// A closure that finds keys, and one that compares them.
#[derive(Clone, Copy)]
pub struct ComparingKeys<G, F>(pub G, pub F);

impl<T, K: Value, G: Fn(&T) -> K + Value, F: Comparison<K>> KeyOrder<T> for ComparingKeys<G, F> {
    type Key = K;

    #[inline(always)]
    fn key(&self, item: &T) -> K {
        self.0(item)
    }

    #[inline(always)]
    fn compare(&self, left: &K, right: &K) -> Ordering {
        self.1(left, right)
    }
}

/// The sort by an order. It moves narrow items, or else their narrow keys with their positions, or else only those.
#[derive(Clone, Copy)]
pub struct MergeSort<O, const IN_ROWS: bool>(pub O);

impl<V: View, O: KeyOrder<V::Item>, const IN_ROWS: bool> Algorithm<V> for MergeSort<O, IN_ROWS> {
    type Item = V::Item;
    const TERMS: Terms =
        Terms { kernels: 3, length: Length::PerPosition, division: Division::Indivisible, can_fail: false };

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<V>, output: Room<impl Sink<V::Item>>) {
        let (order, work, sink) = (self.0, input.work(), &output.sink_for(Length::PerPosition));
        let view = work.source;
        let compare = move |left: &V::Item, right: &V::Item| order.compare(&order.key(left), &order.key(right));
        // SAFETY: the view is checked. The sorter puts each position of the range once, and only records that it made of those positions.
        unsafe {
            let put = move |position, item| sink.put(position, item);
            let fetch = move |position, origin| put(position, item_at(&view, origin)?);
            if const { size_of::<V::Item>() <= WIDEST_SORTED_ITEM } {
                sort_records::<_, _, IN_ROWS>(on, work, Records { make: |_, item| item, compare, put });
            } else if const { size_of::<O::Key>() <= WIDEST_SORTED_ITEM } {
                let records = Records {
                    make: move |origin, item| (order.key(&item), origin),
                    compare: move |left: &(O::Key, usize), right: &(O::Key, usize)| order.compare(&left.0, &right.0),
                    put: move |position, (_, origin): (O::Key, usize)| fetch(position, origin),
                };
                sort_records::<_, _, IN_ROWS>(on, work, records);
            } else {
                // The sort of the tiles has read every item, and reported those that fail.
                let compare = move |left: &usize, right: &usize| match (item_at(&view, *left), item_at(&view, *right)) {
                    (Ok(left), Ok(right)) => compare(&left, &right),
                    _ => Ordering::Equal,
                };
                let records = Records { make: |origin, _| origin, compare: out_of_line(compare), put: fetch };
                sort_records::<_, _, IN_ROWS>(on, work, records);
            }
        }
    }
}

impl<V: View, O: KeyOrder<V::Item>, const IN_ROWS: bool> Fusing<V> for MergeSort<O, IN_ROWS> {
    const ACCEPTS: Accepts = Accepts::Maps;
    const SCRATCH: Profile = Profile::GENERATED.storing::<O::Key>();
}

/// # Safety
/// The view must be checked, and the records must be sound to put at each position of the range.
#[inline(always)]
unsafe fn sort_records<V: View, Records, const IN_ROWS: bool>(on: &mut impl Launches, work: Work<V>, records: Records)
where
    Sorter<V, Records, IN_ROWS>: Task,
{
    let sorter = Sorter::<_, _, IN_ROWS> { view: work.source, first: work.range.start, len: work.len(), records };
    // SAFETY: the caller's promise.
    unsafe { launch_rounds(on, &sorter) }
}

/// # Safety
/// The task's unsafe methods must be sound at each position below its length.
#[inline(always)]
unsafe fn launch_rounds<T: Task>(on: &mut impl Launches, task: &T) {
    let len = task.len();
    let rounds = Row { start: 0, end: len.max(1) }.rounds::<T::Record>();
    // The last round writes to the output, so the first two rounds each add a buffer.
    let to = on.buffer::<T::Record>(if rounds > 0 { len } else { 0 }).cast();
    let from = on.buffer::<T::Record>(if rounds > 1 { len } else { 0 }).cast();
    let rows = on.buffer(len.div_ceil(tile_len::<T::Record>()));
    let splits = Splits::new(on, if rounds > 0 { len } else { 0 }, Tiling::<T::Record, T::Record>::LEN);
    let mut space = MergeSpace { splits, from, to, rows, round: 0 };
    // SAFETY: the caller's promise; and each launch reads the buffer that the one before wrote.
    unsafe {
        on.launch_with(Nth::<0>, space, |space| SortTiles(task, space));
        for round in on.rounds(rounds) {
            space = MergeSpace { from: space.to, to: space.from, round, ..space };
            if on.runs_grids() {
                on.launch_with(Nth::<1>, space, |space| rounds::find_splits(task, space));
            }
            on.launch_with(Nth::<2>, space, |space| MergeRound(task, space));
        }
    }
}

/// A copy of a comparison of wide items at each of its many uses would take the driver seconds to compile.
#[inline(always)]
fn out_of_line(compare: impl Comparison<usize>) -> impl Comparison<usize> {
    #[inline(never)]
    fn call(compare: &impl Comparison<usize>, left: usize, right: usize) -> Ordering {
        compare(&left, &right)
    }
    move |left: &usize, right: &usize| call(&compare, *left, *right)
}
