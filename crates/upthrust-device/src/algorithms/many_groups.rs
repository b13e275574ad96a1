//! Totals by key, for any number of keys. It sorts the keys with a word for each value, and totals the runs where they lie.

use core::cmp::Ordering;
use core::mem::MaybeUninit;

use super::merge_sort::{ComparingKeys, MergeSort};
use super::radix_sort::Pairs;
use super::run_totals::totals_of_keys;
use super::sort_by_key::{from_word, into_word, sink_of, sort_pairs};
use super::tuning::SHORTEST_RADIX_SORT;
use crate::base::{SortKey, Value, static_if};
use crate::engines::map::ForEach;
use crate::engines::radix::key::Key;
use crate::engines::radix::sweep::Carried;
use crate::protocol::{
    Accepts, Algorithm, Checked, Division, Fusing, Launches, Length, Nth, Profile, Role, Room, Sink, Terms, View, Work,
};
use crate::views::adaptors::Zip;
use crate::views::generated::Positions;
use crate::views::search::gather;
use crate::views::slice::Slice;
use crate::views::steps::Stages;

/// Each distinct key of a view of `(key, value)`, in order, with its total. The keys must be canonical.
#[derive(Clone, Copy)]
pub struct ManyGroups<F>(pub F);

impl<V: View<Item = (K, T)>, K: SortKey, T: Value, F: Fn(T, T) -> T + Value> Algorithm<V> for ManyGroups<F> {
    type Item = (K, T);
    const TERMS: Terms = Terms {
        kernels: if K::BITS <= u64::BITS { 7 } else { 4 },
        ..Terms::one_kernel(Length::Counted, Division::Indivisible)
    };

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<V>, output: Room<impl Sink<(K, T)>>) {
        let (work, role, operator) = (input.work(), output.role(), &self.0);
        let items = work.source;
        // SAFETY: the view is checked, and the stage accepts only memory. A word holds either a value that fits it, or a
        // position of the view.
        unsafe {
            static_if!(if const { size_of::<T>() <= 4 } {
                let work = work.of(items.map(|(key, value)| (key, into_word::<T, u32>(value))));
                Grouping { work, operator, role, values: |words: Words<_>| words.map(|word| from_word(word)) }
                    .launch(on);
            } else if const { size_of::<T>() <= 8 } {
                let work = work.of(items.map(|(key, value)| (key, into_word::<T, u64>(value))));
                Grouping { work, operator, role, values: |words: Words<_>| words.map(|word| from_word(word)) }
                    .launch(on);
            } else {
                let placed = Zip(Positions::<0>(items.extent()), items);
                let work = work.of(placed.map(|(position, (key, _))| (key, into_word::<usize, u64>(position))));
                let values = move |words: Words<u64>| {
                    gather(items, words.map(|word| from_word::<usize, _>(word))).map(|(_, value)| value)
                };
                Grouping { work, operator, role, values }.launch(on);
            })
        }
    }
}

impl<V: View<Item = (K, T)>, K: SortKey, T: Value, F: Fn(T, T) -> T + Value> Fusing<V> for ManyGroups<F> {
    const ACCEPTS: Accepts = Accepts::Memory;
    const SCRATCH: Profile = Profile::GENERATED.storing::<K>().storing::<T>();
}

type Words<B> = Slice<'static, MaybeUninit<B>>;

/// A view of keys and words, and what gives the values of sorted words.
///
/// # Safety
/// For its methods, the view must be checked, and the role must be as [`totals_of_keys`] needs.
struct Grouping<'a, V, F, G> {
    work: Work<'a, V>,
    operator: &'a F,
    role: Role,
    values: G,
}

impl<K: SortKey, B: Value, V, U: View, F, G> Grouping<'_, V, F, G>
where
    MaybeUninit<B>: Carried,
    V: View<Item = (K, MaybeUninit<B>)>,
    F: Fn(U::Item, U::Item) -> U::Item + Value,
    G: Fn(Words<B>) -> U,
{
    #[inline(always)]
    unsafe fn launch(&self, on: &mut impl Launches) {
        // SAFETY: the caller's promise, and each word has room for a rank.
        unsafe {
            static_if!(if const { K::BITS <= 16 } {
                self.by_ranks::<u16>(on);
            } else if const { K::BITS <= 32 } {
                self.by_ranks::<u32>(on);
            } else if const { K::BITS <= 64 } {
                self.by_ranks::<u64>(on);
            } else {
                let sorted = Pairs::new(on, self.work.len());
                merge_into(on, self.work.of(self.work.source), K::compare, sorted);
                self.total(on, sorted, |key| key);
            })
        }
    }

    /// Sorts by ranks that are held in words of type `W`.
    #[inline(always)]
    unsafe fn by_ranks<W: Key>(&self, on: &mut impl Launches) {
        let (len, places) = (self.work.len(), K::BITS.div_ceil(8).max(1));
        let ranked = || self.work.of(self.work.source.map(|(key, word)| (W::from_bits(key.rank()), word)));
        let mut pairs = Pairs::<W, MaybeUninit<B>>::new(on, len);
        // SAFETY: the caller's promise. The buffers have room for the range, and either sort fills the one that is
        // totalled. Each of its ranks is a key's.
        unsafe {
            if on.when(len < SHORTEST_RADIX_SORT) {
                merge_into(on, ranked(), |left: &W, right: &W| left.to_bits().cmp(&right.to_bits()), pairs);
            }
            if on.when(len >= SHORTEST_RADIX_SORT) {
                let spare = Pairs::new(on, len);
                on.launch_with(Nth::<4>, pairs, |pairs| ForEach {
                    work: ranked(),
                    sink: sink_of(pairs, &self.work.range),
                });
                pairs = sort_pairs(on, (Nth::<5>, Nth::<6>), (len, places), pairs, [spare, pairs]);
            }
            self.total(on, pairs, |rank| K::from_rank(rank.to_bits()).unwrap_unchecked());
        }
    }

    /// Totals the runs of sorted pairs, which must be one for each position.
    #[inline(always)]
    unsafe fn total<W: Value>(
        &self,
        on: &mut impl Launches,
        sorted: Pairs<W, MaybeUninit<B>>,
        key: impl Fn(W) -> K + Value,
    ) {
        let (len, launch) = (self.work.len(), self.work.launch);
        // SAFETY: the caller's promise.
        unsafe {
            on.launch_with(Nth::<3>, sorted, |Pairs { keys, values: words }| {
                let source =
                    Zip(Slice::from_raw_parts(keys, len).map(key), (self.values)(Slice::from_raw_parts(words, len)));
                totals_of_keys(Work { source, range: 0..len, launch }, are_equal, self.operator, self.role)
            });
        }
    }
}

#[inline(always)]
fn are_equal<K: SortKey>(left: &K, right: &K) -> bool {
    left.compare(right).is_eq()
}

/// Sorts pairs into two buffers, with the kernels of the first three numbers.
///
/// # Safety
/// The view must be checked, and the buffers must have room for the range.
#[inline(always)]
unsafe fn merge_into<W: Value, C: Value>(
    on: &mut impl Launches,
    work: Work<impl View<Item = (W, C)>>,
    compare: impl Fn(&W, &W) -> Ordering + Value,
    sorted: Pairs<W, C>,
) {
    let sort = MergeSort::<_, false>(ComparingKeys(|&(key, _): &(W, C)| key, compare));
    // SAFETY: the caller's promise.
    unsafe { sort.launch_into(on, work.of(work.source), sorted, |sorted| sink_of(sorted, &work.range)) }
}
