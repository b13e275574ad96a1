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
use crate::base::{Order, SortKey, Value};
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

/// How an item is parted into its key, and the rest that moves with that.
pub trait Parting<T>: Value {
    type Key: SortKey;
    type Rest: Value;

    fn key(&self, item: &T) -> Self::Key;
    fn rest(&self, item: T) -> Self::Rest;
    /// Puts an item together again, from its key's rank.
    fn join(&self, rank: u64, rest: Self::Rest) -> Option<T>;
}

/// The key is what a closure gives, and the whole item moves.
#[derive(Clone, Copy)]
pub struct KeyOf<G>(pub G);

impl<T: Value, K: SortKey, G: Fn(&T) -> K + Value> Parting<T> for KeyOf<G> {
    type Key = K;
    type Rest = T;

    #[inline(always)]
    fn key(&self, item: &T) -> K {
        self.0(item)
    }

    #[inline(always)]
    fn rest(&self, item: T) -> T {
        item
    }

    #[inline(always)]
    fn join(&self, _: u64, item: T) -> Option<T> {
        Some(item)
    }
}

/// The items are pairs of a canonical key and a value, so the key need not move twice.
#[derive(Clone, Copy)]
pub struct FirstOfPair;

impl<K: SortKey, T: Value> Parting<(K, T)> for FirstOfPair {
    type Key = K;
    type Rest = T;

    #[inline(always)]
    fn key(&self, &(key, _): &(K, T)) -> K {
        key
    }

    #[inline(always)]
    fn rest(&self, (_, value): (K, T)) -> T {
        value
    }

    #[inline(always)]
    fn join(&self, rank: u64, value: T) -> Option<(K, T)> {
        Some((K::from_rank(rank)?, value))
    }
}

/// The sort of a whole view by its items' keys.
#[derive(Clone, Copy)]
pub struct SortByKey<P>(pub P);

/// Whether the sort reads each item just once, in order.
pub const fn reads_once<T, K: SortKey>() -> bool {
    K::BITS <= u64::BITS && size_of::<T>() <= size_of::<u64>()
}

impl<V: View, K: SortKey, P: Parting<V::Item, Key = K>> Algorithm<V> for SortByKey<P> {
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
            let parting = self.0;
            MergeSort::<_, false>(ComparingKeys(move |item: &V::Item| parting.key(item), K::compare)).launch(
                on,
                input.again(),
                output.reborrow(),
            );
        }
        if on.when(takes_radix) {
            let (work, sink) = (input.work(), output.sink_for(Length::PerPosition));
            // SAFETY: the view is checked, and the sink has room for each position.
            unsafe {
                if const { K::BITS <= 8 } {
                    by_words::<u8, _, _>(on, work, self.0, sink);
                } else if const { K::BITS <= 16 } {
                    by_words::<u16, _, _>(on, work, self.0, sink);
                } else if const { K::BITS <= 32 } {
                    by_words::<u32, _, _>(on, work, self.0, sink);
                } else if const { K::BITS <= 64 } {
                    by_words::<u64, _, _>(on, work, self.0, sink);
                }
            }
        }
    }
}

impl<V: View, K: SortKey, P: Parting<V::Item, Key = K>> Fusing<V> for SortByKey<P> {
    const ACCEPTS: Accepts = Accepts::Maps;
    const SCRATCH: Profile = Profile::GENERATED.storing::<K>().storing::<P::Rest>();
}

/// Sorts by ranks that are held in words of type `W`.
///
/// # Safety
/// The view must be checked, and the sink must have room for each position of the range.
#[inline(always)]
unsafe fn by_words<W: Key, V: View, P: Parting<V::Item>>(
    on: &mut impl Launches,
    work: Work<V>,
    parting: P,
    sink: impl Sink<V::Item>,
) {
    let places = P::Key::BITS.div_ceil(8).max(1);
    // SAFETY: the caller's promise.
    unsafe {
        if const { size_of::<P::Rest>() <= 4 } {
            carry_rests::<W, u32, _, _>(on, work, (parting, places), sink);
        } else if const { size_of::<P::Rest>() <= 8 } {
            carry_rests::<W, u64, _, _>(on, work, (parting, places), sink);
        } else {
            carry_ranks(on, work, (move |item: &V::Item| W::from_bits(parting.key(item).rank()), places), sink);
        }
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
pub(super) unsafe fn at_positions<T: Value>(buffer: *mut T, range: &Range<usize>) -> (SliceMut<'static, T>, Slice<'static, T>) {
    let origin = buffer.wrapping_sub(range.start);
    // SAFETY: the caller's promise.
    unsafe { (SliceMut::from_raw_parts(origin, range.end), Slice::from_raw_parts(origin, range.end)) }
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

/// Moves the rest of each item with its key, in a word of type `B`, which must be no smaller.
///
/// # Safety
/// As for [`by_words`].
#[inline(always)]
unsafe fn carry_rests<W: Key, B: Value, V: View, P: Parting<V::Item>>(
    on: &mut impl Launches,
    work: Work<V>,
    (parting, places): (P, u32),
    sink: impl Sink<V::Item>,
) where
    MaybeUninit<B>: Carried,
{
    let (first, second) = (Pairs::<W, MaybeUninit<B>>::new(on, work.len()), Pairs::new(on, work.len()));
    // SAFETY: the caller's promise. The buffers have room for the range. Each pair that is unpacked was packed from an
    // item, so it can be joined again.
    unsafe {
        let pack = move |item: V::Item| (W::from_bits(parting.key(&item).rank()), into_word(parting.rest(item)));
        on.launch_with(Nth::<3>, first, |Pairs { keys, values }| ForEach {
            work: work.of(work.source.map(pack)),
            sink: Zip(at_positions(keys, &work.range).0, at_positions(values, &work.range).0),
        });
        let sorted = sort_pairs(on, (Nth::<4>, Nth::<5>), (work.len(), places), first, [second, first]);
        let unpack = move |(word, bits): (W, MaybeUninit<B>)| {
            parting.join(word.to_bits(), from_word(bits)).unwrap_unchecked()
        };
        on.launch_with(Nth::<6>, sorted, |Pairs { keys, values }| ForEach {
            work: work.of(Zip(at_positions(keys, &work.range).1, at_positions(values, &work.range).1).map(unpack)),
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
        let sorted = sort_pairs(on, (Nth::<4>, Nth::<5>), (work.len(), places), Pairs { values: ptr::null_mut(), ..first }, [second, first]);
        on.launch_with(Nth::<6>, sorted.values, |sorted| {
            let origins = at_positions(sorted, &work.range).1.map(move |rank| start + rank.assume_init() as usize);
            ForEach { work: work.of(gather(view, origins)), sink }
        });
    }
}
