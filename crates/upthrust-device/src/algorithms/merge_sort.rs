//! The stable merge sort, of a whole view or within its rows.
//!
//! The first launch sorts each tile. Each later round merges runs of tiles in pairs, from one buffer to the other. A row
//! takes part only until it lies in one run, and its last round writes it to the output, so short rows cost little more
//! than the first launch. A whole view is one row.

use core::cmp::Ordering;

use crate::base::{Value, static_if};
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
        let sink = &output.sink_for(Length::PerPosition);
        // SAFETY: the view is checked, and the sink has room for each position.
        unsafe { self.launch_into(on, input.work(), (), move |()| sink) }
    }
}

impl<V: View, O: KeyOrder<V::Item>, const IN_ROWS: bool> Fusing<V> for MergeSort<O, IN_ROWS> {
    const ACCEPTS: Accepts = Accepts::Maps;
    const SCRATCH: Profile = Profile::GENERATED.storing::<O::Key>();
}

impl<O, const IN_ROWS: bool> MergeSort<O, IN_ROWS> {
    /// Sorts into a sink that is made from a state, so it may be another algorithm's buffer.
    ///
    /// # Safety
    /// The view must be checked, and the sink must have room for each position. The state must be `repr(C)`.
    #[inline(always)]
    pub(super) unsafe fn launch_into<V: View, X: Value, K: Sink<V::Item>>(
        self,
        on: &mut impl Launches,
        work: Work<V>,
        state: X,
        sink: impl Fn(X) -> K + Value,
    ) where
        O: KeyOrder<V::Item>,
    {
        let (order, view) = (self.0, work.source);
        let compare = move |left: &V::Item, right: &V::Item| order.compare(&order.key(left), &order.key(right));
        // SAFETY: the caller's promise. The sorter puts each position of the range once, and only records that it made of
        // those positions.
        unsafe {
            let put = move |state, position, item| sink(state).put(position, item);
            let fetch = move |state, position, origin| put(state, position, item_at(&view, origin)?);
            static_if!(if const { size_of::<V::Item>() <= WIDEST_SORTED_ITEM } {
                launch_rounds::<_, _, _, IN_ROWS>(on, work, state, move |state| Records {
                    make: |_, item| item,
                    compare,
                    put: move |position, item| put(state, position, item),
                });
            } else if const { size_of::<O::Key>() <= WIDEST_SORTED_ITEM } {
                launch_rounds::<_, _, _, IN_ROWS>(on, work, state, move |state| Records {
                    make: move |origin, item| (order.key(&item), origin),
                    compare: move |left: &(O::Key, usize), right: &(O::Key, usize)| order.compare(&left.0, &right.0),
                    put: move |position, (_, origin): (O::Key, usize)| fetch(state, position, origin),
                });
            } else {
                // The sort of the tiles has read every item, and reported those that fail.
                let compare = move |left: &usize, right: &usize| match (item_at(&view, *left), item_at(&view, *right)) {
                    (Ok(left), Ok(right)) => compare(&left, &right),
                    _ => Ordering::Equal,
                };
                launch_rounds::<_, _, _, IN_ROWS>(on, work, state, move |state| Records {
                    make: |origin, _| origin,
                    compare: out_of_line(compare),
                    put: move |position, origin| fetch(state, position, origin),
                });
            })
        }
    }
}

/// The state of a launch, with that of the sink.
#[derive(Clone, Copy)]
#[repr(C)]
struct Sorting<X>(MergeSpace, X);

type RecordOf<V, Records, const IN_ROWS: bool> = <Sorter<V, Records, IN_ROWS> as Task>::Record;

/// # Safety
/// The view must be checked, and the records must be sound to put at each position of the range.
#[inline(always)]
unsafe fn launch_rounds<V: View, X: Copy, R, const IN_ROWS: bool>(
    on: &mut impl Launches,
    work: Work<V>,
    state: X,
    records: impl Fn(X) -> R,
) where
    Sorter<V, R, IN_ROWS>: Task,
{
    let len = work.len();
    let task =
        |state| Sorter::<_, _, IN_ROWS> { view: work.source, first: work.range.start, len, records: records(state) };
    let rounds = Row { start: 0, end: len.max(1) }.rounds::<RecordOf<V, R, IN_ROWS>>();
    // The last round writes to the output, so the first two rounds each add a buffer.
    let to = on.buffer::<RecordOf<V, R, IN_ROWS>>(if rounds > 0 { len } else { 0 }).cast();
    let from = on.buffer::<RecordOf<V, R, IN_ROWS>>(if rounds > 1 { len } else { 0 }).cast();
    let rows = on.buffer(len.div_ceil(tile_len::<RecordOf<V, R, IN_ROWS>>()));
    let merged_len = Tiling::<RecordOf<V, R, IN_ROWS>, RecordOf<V, R, IN_ROWS>>::LEN;
    let splits = Splits::new(on, if rounds > 0 { len } else { 0 }, merged_len);
    let mut space = MergeSpace { splits, from, to, rows, round: 0 };
    // SAFETY: the caller's promise; and each launch reads the buffer that the one before wrote.
    unsafe {
        on.launch_with(Nth::<0>, Sorting(space, state), |Sorting(space, state)| SortTiles(task(state), space));
        for round in on.rounds(rounds) {
            space = MergeSpace { from: space.to, to: space.from, round, ..space };
            if on.runs_grids() {
                on.launch_with(Nth::<1>, space, |space| rounds::find_splits(task(state), space));
            }
            on.launch_with(Nth::<2>, Sorting(space, state), |Sorting(space, state)| MergeRound(task(state), space));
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
