//! Totals in more bins than a warp can hold. The items are sorted by [page](Pages), which takes one sweep for up to a
//! million bins, and each page is then totalled as few bins are.

use core::mem::MaybeUninit;

use super::aggregate::put_totals;
use super::radix_sort::Pairs;
use super::sort_by_key::{from_word, into_word, sink_of, sort_pairs};
use crate::base::{Cause, Value, static_if};
use crate::engines::bins::Direct;
use crate::engines::bins::pages::Pages;
use crate::engines::bins::private::PrivateBins;
use crate::engines::bins::table::BinTable;
use crate::engines::each_index::EachIndex;
use crate::engines::map::ForEach;
use crate::engines::radix::sweep::Carried;
use crate::protocol::{
    Accepts, Algorithm, Checked, Division, Fusing, Launches, Length, Nth, Room, Sink, Terms, View, Work, item_at,
};
use crate::views::adaptors::Zip;
use crate::views::generated::Positions;
use crate::views::slice::Slice;
use crate::views::steps::Stages;

/// The total of each bin, if it has items, of a view of `(bin, value)` that has been through [`narrowing`].
#[derive(Clone, Copy)]
pub struct ManyBins<F> {
    bins: usize,
    operator: F,
}

/// The stage that refuses a bin which is out of range, or which does not fit a key of the sort.
#[inline(always)]
pub fn narrowing<T>(bins: usize) -> impl Fn((usize, T)) -> Result<(u32, T), Cause> + Value {
    move |(bin, value)| match u32::try_from(bin) {
        Ok(narrow) if bin < bins => Ok((narrow, value)),
        _ => Err(Cause::OutOfRange),
    }
}

impl<V: View<Item = (u32, T)>, T: Value, F: Fn(T, T) -> T + Value> Algorithm<V> for ManyBins<F> {
    type Item = Option<T>;
    const TERMS: Terms = Terms { kernels: 6, length: Length::Counted, division: Division::Indivisible, can_fail: true };

    #[inline(always)]
    fn most_counted(&self) -> Option<usize> {
        Some(self.bins)
    }

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<V>, output: Room<impl Sink<Option<T>>>) {
        let (work, sink) = (input.work(), output.sink_for(Length::Counted));
        let items = work.source;
        // SAFETY: the view is checked, and the sink has room for the launch's capacity. A word holds either a value that
        // fits it, or a position of the view.
        unsafe {
            static_if!(if const { size_of::<T>() <= 4 } {
                self.carrying(on, work, sink, |_, value| into_word::<T, u32>(value), |word| Some(from_word(word)));
            } else if const { size_of::<T>() <= 8 } {
                self.carrying(on, work, sink, |_, value| into_word::<T, u64>(value), |word| Some(from_word(word)));
            } else {
                let fetch = move |word| item_at(&items, from_word(word)).ok().map(|(_, value)| value);
                self.carrying(on, work, sink, |position, _| into_word::<usize, u64>(position), fetch);
            })
        }
    }
}

impl<V: View<Item = (u32, T)>, T: Value, F: Fn(T, T) -> T + Value> Fusing<V> for ManyBins<F> {
    const ACCEPTS: Accepts = Accepts::Maps;
}

impl<F> ManyBins<F> {
    /// It gives totals for no more than 2^32 of the bins.
    #[inline(always)]
    pub fn new(bins: usize, operator: F) -> Self {
        Self { bins: bins.min(1 << u32::BITS), operator }
    }

    /// Moves a word with each item's bin. `pack` makes that from the item's position and value, and `unpack` gives the
    /// value back, unless a closure that is not pure has failed this time.
    ///
    /// # Safety
    /// The view must be checked, and the sink must have room for the launch's capacity.
    #[inline(always)]
    unsafe fn carrying<T: Value, B: Value>(
        &self,
        on: &mut impl Launches,
        work: Work<impl View<Item = (u32, T)>>,
        sink: impl Sink<Option<T>>,
        pack: impl Fn(usize, T) -> MaybeUninit<B> + Value,
        unpack: impl Fn(MaybeUninit<B>) -> Option<T> + Value,
    ) where
        F: Fn(T, T) -> T + Value,
        MaybeUninit<B>: Carried,
    {
        let (Self { bins, operator }, len, launch) = (*self, work.len(), work.launch);
        let (pages, table) = Pages::new::<T>(on, len, bins);
        let (first, second) = (Pairs::<u32, MaybeUninit<B>>::new(on, len), Pairs::new(on, len));
        // SAFETY: the caller's promise. The buffers have room for the range, each launch follows those that it needs, and
        // a warp can hold the bins of a page.
        unsafe {
            on.launch_with(Nth::<0>, first, |first| ForEach {
                work: work.of(Zip(Positions::<0>(work.source.extent()), work.source)
                    .map(move |(position, (bin, value))| (pages.key(bin), pack(position, value)))),
                sink: sink_of(first, &work.range),
            });
            let sorted = sort_pairs(on, (Nth::<1>, Nth::<2>), (len, pages.places), first, [second, first]);
            let state = Paging { sorted, pages, table };
            on.launch_with(Nth::<3>, state, |Paging { sorted, pages, .. }| {
                let keys = Slice::from_raw_parts(sorted.keys, len);
                EachIndex(pages.count + 1, move |page| {
                    pages.note_start(page, keys.partition_point(|&key| pages.place_of(key).0 < page));
                })
            });
            on.launch_with(Nth::<4>, state, |Paging { sorted, pages, table }| {
                let pairs = Zip(Slice::from_raw_parts(sorted.keys, len), Slice::from_raw_parts(sorted.values, len));
                let source =
                    pairs.try_map(move |(key, word)| Ok((pages.place_of(key).1, unpack(word).ok_or(Cause::Invalid)?)));
                let work = Work { source, range: 0..len, launch };
                PrivateBins::<_, _, _, _, false> { work, binning: Direct, operator, table, pages: Some(pages) }
            });
            on.launch_with(Nth::<5>, state, |Paging { pages, table, .. }| {
                put_totals(launch, bins, &sink, move |bin| {
                    let (page, bin) = pages.place_of(pages.key(bin as u32));
                    table.fold(pages.first_row(page, len), pages.first_row(page + 1, len), 1, bin, &operator)
                })
            });
        }
    }
}

/// The state of the launches that follow the sort.
#[derive(Clone, Copy)]
#[repr(C)]
struct Paging<C, T> {
    sorted: Pairs<u32, C>,
    pages: Pages,
    table: BinTable<T>,
}
