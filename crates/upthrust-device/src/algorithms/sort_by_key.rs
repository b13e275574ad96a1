//! Sorting by a key: by its digits if it fits in a word, and otherwise by merging.
//!
//! The radix sort takes each key once, and keeps it in a buffer, so a closure that is costly or impure does no harm. An
//! item of up to eight bytes moves with its key. A wider one stays where it is, until the last launch fetches it.

use core::mem::MaybeUninit;
use core::ops::Range;
use core::ptr;

use super::merge_sort::{ComparingKeys, MergeSort};
use super::radix_sort::{Digits, Pairs};
use super::tuning::SHORTEST_RADIX_SORT;
use crate::base::{Order, SortKey, Value, static_if};
use crate::engines::map::ForEach;
use crate::engines::radix::key::Key;
use crate::engines::radix::sweep::Carried;
use crate::protocol::{
    Accepts, Algorithm, Checked, Division, Fusing, Launches, Length, Nth, Profile, Room, Sink, Terms, View, Work,
};
use crate::views::adaptors::Zip;
use crate::views::output::SliceMut;
use crate::views::search::gather;
use crate::views::slice::Slice;
use crate::views::steps::Stages;

/// The sort of a whole view by its items' keys.
#[derive(Clone, Copy)]
pub struct SortByKey<G>(pub G);

/// Whether the sort reads each item just once, in order.
pub const fn reads_once<T, K: SortKey>() -> bool {
    K::BITS <= u64::BITS && size_of::<T>() <= size_of::<u64>()
}

impl<V: View, K: SortKey, G: Fn(&V::Item) -> K + Value> Algorithm<V> for SortByKey<G> {
    type Item = V::Item;
    const TERMS: Terms = Terms {
        kernels: if K::BITS <= u64::BITS { 7 } else { 3 },
        ..Terms::one_kernel(Length::PerPosition, Division::Indivisible)
    };

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<V>, output: Room<impl Sink<V::Item>>) {
        // The ranks that stand for wide items have 32 bits.
        let takes_radix =
            K::BITS <= u64::BITS && (SHORTEST_RADIX_SORT..=u32::MAX as usize).contains(&input.most_items());
        if on.when(!takes_radix) {
            MergeSort::<_, false>(ComparingKeys(self.0, K::compare)).launch(on, input.again(), output.reborrow());
        }
        if on.when(takes_radix) {
            let (work, sink) = (input.work(), output.sink_for(Length::PerPosition));
            // SAFETY: the view is checked, and the sink has room for each position.
            unsafe {
                static_if!(if const { K::BITS <= 8 } {
                    by_words::<u8, _, _>(on, work, self.0, sink);
                } else if const { K::BITS <= 16 } {
                    by_words::<u16, _, _>(on, work, self.0, sink);
                } else if const { K::BITS <= 32 } {
                    by_words::<u32, _, _>(on, work, self.0, sink);
                } else if const { K::BITS <= 64 } {
                    by_words::<u64, _, _>(on, work, self.0, sink);
                })
            }
        }
    }
}

impl<V: View, K: SortKey, G: Fn(&V::Item) -> K + Value> Fusing<V> for SortByKey<G> {
    const ACCEPTS: Accepts = Accepts::Maps;
    const SCRATCH: Profile = Profile::GENERATED.storing::<K>();
}

/// Sorts by ranks that are held in words of type `W`.
///
/// # Safety
/// The view must be checked, and the sink must have room for each position of the range.
#[inline(always)]
unsafe fn by_words<W: Key, V: View, K: SortKey>(
    on: &mut impl Launches,
    work: Work<V>,
    key: impl Fn(&V::Item) -> K + Value,
    sink: impl Sink<V::Item>,
) {
    let ranking = (move |item: &V::Item| W::from_bits(key(item).rank()), K::BITS.div_ceil(8).max(1));
    // SAFETY: the caller's promise.
    unsafe {
        static_if!(if const { size_of::<V::Item>() <= 4 } {
            carry_items::<W, u32, _>(on, work, ranking, sink);
        } else if const { size_of::<V::Item>() <= 8 } {
            carry_items::<W, u64, _>(on, work, ranking, sink);
        } else {
            carry_ranks(on, work, ranking, sink);
        })
    }
}

/// Sorts the pairs in the first of two buffers, which has one for each position of the work.
///
/// # Safety
/// As for [`Digits::sort`].
#[inline(always)]
pub(super) unsafe fn sort_pairs<W: Key, C: Carried, const COUNT: u32, const SWEEP: u32>(
    on: &mut impl Launches,
    kernels: (Nth<COUNT>, Nth<SWEEP>),
    (len, places): (usize, u32),
    from: Pairs<W, C>,
    buffers: [Pairs<W, C>; 2],
) -> Pairs<W, C> {
    let digits = Digits { len, rows: 1, pieces: Slice::hollow(0), order: Order::ascending(W::FORMAT), places };
    // SAFETY: the caller's promise.
    let sorted = unsafe { digits.sort(on, kernels, from, buffers) };
    on.begin_writing();
    sorted
}

/// A buffer whose first item is that of the range's first position, as a sink and as a view.
///
/// # Safety
/// It must have an item for each position of the range, and be used only there.
#[inline(always)]
unsafe fn at_positions<T: Value>(buffer: *mut T, range: &Range<usize>) -> (SliceMut<'static, T>, Slice<'static, T>) {
    let origin = buffer.wrapping_sub(range.start);
    // SAFETY: the caller's promise.
    unsafe { (SliceMut::from_raw_parts(origin, range.end), Slice::from_raw_parts(origin, range.end)) }
}

/// Both buffers of some pairs, as a sink for the positions of a range.
///
/// # Safety
/// As for [`at_positions`], of each buffer.
#[inline(always)]
pub(super) unsafe fn sink_of<W: Value, C: Value>(
    pairs: Pairs<W, C>,
    range: &Range<usize>,
) -> impl Sink<(W, C)> + use<W, C> {
    // SAFETY: the caller's promise.
    unsafe { Zip(at_positions(pairs.keys, range).0, at_positions(pairs.values, range).0) }
}

/// A value in a word that a sweep can carry.
///
/// # Safety
/// The word must be no smaller.
#[inline(always)]
pub(super) unsafe fn into_word<T, B>(value: T) -> MaybeUninit<B>
where
    MaybeUninit<B>: Carried,
{
    let mut word = MaybeUninit::<B>::PADDING;
    // SAFETY: the caller's promise.
    unsafe { word.as_mut_ptr().cast::<T>().write_unaligned(value) };
    word
}

/// # Safety
/// The word must come from [`into_word`], of this type.
#[inline(always)]
pub(super) unsafe fn from_word<T, B>(word: MaybeUninit<B>) -> T {
    // SAFETY: the caller's promise.
    unsafe { word.as_ptr().cast::<T>().read_unaligned() }
}

/// Moves each item with its key, in a word of type `B`, which must be no smaller.
///
/// # Safety
/// As for [`by_words`].
#[inline(always)]
unsafe fn carry_items<W: Key, B: Value, V: View>(
    on: &mut impl Launches,
    work: Work<V>,
    (word, places): (impl Fn(&V::Item) -> W + Value, u32),
    sink: impl Sink<V::Item>,
) where
    MaybeUninit<B>: Carried,
{
    let (first, second) = (Pairs::<W, MaybeUninit<B>>::new(on, work.len()), Pairs::new(on, work.len()));
    // SAFETY: the caller's promise. The buffers have room for the range. Each word that is unpacked holds an item.
    unsafe {
        let pack = move |item: V::Item| (word(&item), into_word(item));
        on.launch_with(Nth::<3>, first, |first| ForEach {
            work: work.of(work.source.map(pack)),
            sink: sink_of(first, &work.range),
        });
        let sorted = sort_pairs(on, (Nth::<4>, Nth::<5>), (work.len(), places), first, [second, first]);
        on.launch_with(Nth::<6>, sorted.values, |words| ForEach {
            work: work.of(at_positions(words, &work.range).1.map(|word| from_word(word))),
            sink,
        });
    }
}

/// Moves each item's rank with its key, and then fetches the items. There must be fewer than 2^32.
///
/// # Safety
/// As for [`by_words`].
#[inline(always)]
unsafe fn carry_ranks<W: Key, V: View>(
    on: &mut impl Launches,
    work: Work<V>,
    (word, places): (impl Fn(&V::Item) -> W + Value, u32),
    sink: impl Sink<V::Item>,
) {
    let (first, second) = (Pairs::<W, MaybeUninit<u32>>::new(on, work.len()), Pairs::new(on, work.len()));
    let (view, start) = (work.source, work.range.start);
    // SAFETY: the caller's promise. The buffers have room for the range, and the first pass writes every rank.
    unsafe {
        on.launch_with(Nth::<3>, first.keys, |keys| ForEach {
            work: work.of(view.map(move |item| word(&item))),
            sink: at_positions(keys, &work.range).0,
        });
        let sorted = sort_pairs(
            on,
            (Nth::<4>, Nth::<5>),
            (work.len(), places),
            Pairs { values: ptr::null_mut(), ..first },
            [second, first],
        );
        on.launch_with(Nth::<6>, sorted.values, |sorted| {
            let origins = at_positions(sorted, &work.range).1.map(move |rank| start + rank.assume_init() as usize);
            ForEach { work: work.of(gather(view, origins)), sink }
        });
    }
}
