//! Totals by bin or by key, where there are few enough of those to need no sort.

use super::tuning::{MOST_GROUPS, MOST_LANE_GROUPS, WARP_GROUP_BYTES};
use crate::base::{Cause, Fault, Faults, SortKey, Value, min};
use crate::engines::bins::dictionary::Dictionary;
use crate::engines::bins::private::{PrivateBins, most_lane_bins, most_warp_bins};
use crate::engines::bins::table::BinTable;
use crate::engines::bins::{Binning, Direct};
use crate::engines::each_index::EachIndex;
use crate::protocol::{
    Accepts, Algorithm, Checked, Division, Fusing, Kernel, Launch, Launches, Length, Nth, Profile, Room, Sink, Source,
    Terms, Unless,
};

const TERMS: Terms = Terms { kernels: 4, length: Length::Counted, division: Division::Indivisible, can_fail: true };

/// The total of each bin, if it has items, of a source of `(bin, value)`.
#[derive(Clone, Copy)]
pub struct FewBins<F> {
    bins: usize,
    operator: F,
}

impl<F> FewBins<F> {
    /// Whether that many bins of `T` are few.
    #[inline(always)]
    pub fn are_few<T>(bins: usize) -> bool {
        bins <= most_warp_bins::<T>(usize::MAX)
    }

    /// Unless the bins are few, it has none.
    #[inline(always)]
    pub fn new<T>(bins: usize, operator: F) -> Self {
        Self { bins: if Self::are_few::<T>(bins) { bins } else { 0 }, operator }
    }
}

impl<S: Source<Item = (usize, T)>, T: Value, F: Fn(T, T) -> T + Value> Algorithm<S> for FewBins<F> {
    type Item = Option<T>;
    const TERMS: Terms = TERMS;

    #[inline(always)]
    fn most_counted(&self) -> Option<usize> {
        Some(self.bins)
    }

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<S>, output: Room<impl Sink<Option<T>>>) {
        let (Self { bins, operator }, sink) = (*self, &output.sink_for(Length::Counted));
        let (table, launch) = (BinTable::<T>::new(on, input.most_items(), bins), input.work().launch);
        // SAFETY: the source is checked, and the bins fit their kernel. Each launch follows the one that it needs, and the
        // sink has room for the launch's capacity.
        unsafe {
            if on.when(bins <= most_lane_bins::<T>()) {
                on.launch_with(Nth::<0>, table, |table| PrivateBins::<_, _, _, _, true> {
                    work: input.work(),
                    binning: Direct,
                    operator,
                    table,
                    pages: None,
                });
            }
            if on.when(bins > most_lane_bins::<T>()) {
                on.launch_with(Nth::<1>, table, |table| PrivateBins::<_, _, _, _, false> {
                    work: input.work(),
                    binning: Direct,
                    operator,
                    table,
                    pages: None,
                });
            }
            if on.when(table.needs_groups()) {
                on.launch_with(Nth::<2>, table, |table| {
                    EachIndex(table.groups(), move |group| table.fold_group(group, table.bins, &operator))
                });
            }
            on.launch_with(Nth::<3>, table, |table| {
                put_totals(launch, table.bins, sink, move |bin| table.total(bin, &operator))
            });
        }
    }
}

impl<S: Source<Item = (usize, T)>, T: Value, F: Fn(T, T) -> T + Value> Fusing<S> for FewBins<F> {
    const ACCEPTS: Accepts = Accepts::Maps;
}

/// The kernel that counts the bins, and puts the total of each.
///
/// # Safety
/// The launch must be valid, and the sink must have room for its capacity.
#[inline(always)]
pub(super) unsafe fn put_totals<T: Value>(
    launch: &Launch,
    bins: usize,
    sink: &impl Sink<Option<T>>,
    total: impl Fn(usize) -> Option<T> + Sync,
) -> impl Kernel {
    // SAFETY: the caller's promise, and each bin has a thread of its own.
    EachIndex(bins, move |bin| unsafe {
        if bin == 0 {
            launch.finish_count(0, bins);
        }
        if bin < launch.capacities[0] {
            let _ = sink.put(bin, total(bin));
        }
    })
}

/// Each distinct key of a source of `(key, value)` with its total, in no order; or nothing at all, if there are too many.
///
/// It first tries with totals for each lane, and then with totals for each warp. Either gives up as soon as it has met
/// too many keys, and the second does nothing if the first has succeeded.
#[derive(Clone, Copy)]
pub struct FewGroups<F>(pub F);

/// The state of its launches.
#[derive(Clone, Copy)]
#[repr(C)]
struct Groups<K, T> {
    dictionary: Dictionary<K>,
    by_lane: BinTable<T>,
    by_warp: BinTable<T>,
}

impl<K: SortKey, T: Value> Groups<K, T> {
    /// The table that has the totals, and the number of groups, which is zero if there are too many.
    ///
    /// # Safety
    /// Both attempts must be over.
    #[inline(always)]
    unsafe fn found(&self) -> (BinTable<T>, usize) {
        // SAFETY: the caller's promise.
        let len = unsafe { self.dictionary.len() };
        (
            if len <= self.by_lane.bins { self.by_lane } else { self.by_warp },
            if len <= self.by_warp.bins { len } else { 0 },
        )
    }
}

/// The most groups that [`FewGroups`] can have. A key that has no rank cannot be looked up.
pub const fn most_groups<K: SortKey, T>() -> usize {
    if K::BITS <= u64::BITS { min(most_warp_bins::<T>(WARP_GROUP_BYTES), MOST_GROUPS) } else { 0 }
}

impl<S: Source<Item = (K, T)>, K: SortKey, T: Value, F: Fn(T, T) -> T + Value> Algorithm<S> for FewGroups<F> {
    type Item = (K, T);
    const TERMS: Terms = TERMS;

    #[inline(always)]
    fn most_counted(&self) -> Option<usize> {
        Some(most_groups::<K, T>())
    }

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<S>, output: Room<impl Sink<(K, T)>>) {
        if const { most_groups::<K, T>() > 0 } {
            let (operator, items, launch) = (self.0, input.most_items(), input.work().launch);
            let (most, sink) = (most_groups::<K, T>(), &output.sink_for(Length::Counted));
            let groups = Groups::<K, T> {
                dictionary: Dictionary::new(on, most),
                by_lane: BinTable::new(on, items, most_lane_bins::<T>().min(MOST_LANE_GROUPS)),
                by_warp: BinTable::new(on, items, most),
            };
            // SAFETY: the source is checked, and the bins fit their kernels. An attempt that does not give up writes its
            // whole table, and `found` names no other. The sink has room for the launch's capacity.
            unsafe {
                on.launch_with(
                    Nth::<0>,
                    groups,
                    |Groups { dictionary, by_lane, .. }| PrivateBins::<_, _, _, _, true> {
                        work: input.work(),
                        binning: dictionary,
                        operator,
                        table: by_lane,
                        pages: None,
                    },
                );
                on.launch_with(Nth::<1>, groups, |Groups { dictionary, by_lane, by_warp }| {
                    let is_settled = move || !dictionary.exceeds(by_lane.bins);
                    Unless(
                        is_settled,
                        PrivateBins::<_, _, _, _, false> {
                            work: input.work(),
                            binning: dictionary,
                            operator,
                            table: by_warp,
                            pages: None,
                        },
                    )
                });
                on.launch_with(Nth::<2>, groups, |groups| {
                    EachIndex(groups.by_lane.groups().max(groups.by_warp.groups()), move |group| {
                        let (table, len) = groups.found();
                        table.fold_group(group, len, &operator);
                    })
                });
                on.launch_with(Nth::<3>, groups, |groups| {
                    EachIndex(most, move |number| {
                        let (table, len) = groups.found();
                        if number == 0 {
                            launch.finish_count(0, len);
                        }
                        if number < len.min(launch.capacities[0]) {
                            match table.total(number, &operator) {
                                Some(total) => _ = sink.put(number, (groups.dictionary.key(number), total)),
                                // An impure closure gave this key to the first attempt alone.
                                None => launch.report(Faults(Fault::new(Cause::Invalid, 0).pack())),
                            }
                        }
                    })
                });
            }
        }
    }
}

impl<S: Source<Item = (K, T)>, K: SortKey, T: Value, F: Fn(T, T) -> T + Value> Fusing<S> for FewGroups<F> {
    const ACCEPTS: Accepts = Accepts::Maps;
    const SCRATCH: Profile = Profile::GENERATED.storing::<Option<T>>();
}
