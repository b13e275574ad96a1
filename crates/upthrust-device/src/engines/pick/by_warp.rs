//! A warp goes through a row, and keeps the least keys so far in order, one in each lane. Soon nearly every key is too great
//! to matter, and costs one comparison. So that a long row is not left to one warp, a first launch does the same for each
//! piece that lies within one row, and the row's warp then reads only what those have picked.

use super::{Entry, Picking};
use crate::arch;
use crate::base::{Faults, Shape, TileLayout, Value, WARP_SIZE};
use crate::coop::{block, warp};
use crate::engines::tuning::{MOST_INSERTED_KEYS, PICKED_KEYS_PER_WARP, PICKING};
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{GpuSize, Grid, Kernel, Launch, Sink, View};

/// The least entries that a warp has met, in order, one in each lane.
struct Leaders<E> {
    own: E,
    /// The entry that a new one must come before.
    bound: E,
    is_empty: bool,
}

impl<E: Entry> Leaders<E> {
    /// Takes in an entry from each lane. All lanes must call it.
    #[inline(always)]
    fn offer(&mut self, mut entry: E, k: u32) {
        let (mut lanes, lane) = (arch::warp_vote_ballot(entry < self.bound), warp::lane());
        if lanes.count_ones() > MOST_INSERTED_KEYS {
            // Batcher's bitonic sort puts the new entries in falling order. The lesser of each lane's two are then the least of
            // all, and one more of its merges puts those in order.
            for merge in 1..WARP_SIZE.ilog2() {
                entry = merged(entry, merge, lane >> merge & 1 == 0);
            }
            if !self.is_empty {
                entry = self.own.min(merged(entry, WARP_SIZE.ilog2(), true));
            }
            self.own = merged(entry, WARP_SIZE.ilog2(), false);
            lanes = 0;
        }
        while lanes != 0 {
            arch::keep_rolled();
            let (new, before) = (arch::warp_shuffle_idx(entry, lanes.ilog2()), arch::warp_shuffle_up(self.own, 1));
            self.own = self.own.min(if (lane > 0) & (new < before) { before } else { new });
            lanes ^= 1 << lanes.ilog2();
        }
        (self.bound, self.is_empty) = (arch::warp_shuffle_idx(self.own, k - 1), false);
    }
}

/// Sorts each group of `2^steps` lanes, whose entries must rise and then fall, or the reverse.
#[inline(always)]
fn merged<E: Entry>(mut entry: E, steps: u32, is_falling: bool) -> E {
    for step in 0..steps {
        let distance = 1 << (steps - 1 - step);
        let other = arch::warp_shuffle_idx(entry, warp::lane() ^ distance);
        entry = if (other < entry) ^ (warp::lane() & distance != 0) ^ is_falling { other } else { entry };
    }
    entry
}

impl<V, E, G, F, K> TileLayout for Picking<'_, V, E, G, F, K> {
    const SHAPE: Shape = PICKING;
}

impl<V: View, E: Entry, U: Value, G, F, K: Sink<U>> Kernel for Picking<'_, V, E, G, F, K>
where
    G: Fn(&V::Item) -> u64 + Sync,
    F: Fn(u32, V::Item) -> U + Sync,
{
    fn grid(&self, _: GpuSize) -> Grid {
        let mean = (self.work.len() / self.tasks().max(1)).max(1);
        let tasks_per_warp = (PICKED_KEYS_PER_WARP / mean).clamp(1, WARP_SIZE as usize);
        Grid {
            blocks: self.tasks().div_ceil(tasks_per_warp * PICKING.warps as usize).max(1),
            threads: PICKING.threads(),
            spans_per_warp: tasks_per_warp,
            ..Grid::default()
        }
    }

    #[inline(always)]
    unsafe fn run_thread(&self, launch: &Launch) {
        arch::launch_bounds::<Self>();
        let warp = arch::block_idx_x() as usize * PICKING.warps as usize + block::warp_index() as usize;
        let (mut faults, lane) = (Faults::default(), warp::lane());
        // SAFETY: the launch is as `grid` asked, each task is one warp's, and each index is below its length.
        unsafe {
            if warp == 0 && lane == 0 {
                self.finish_count();
            }
            let (first, own) = (warp * launch.spans_per_warp, warp * launch.spans_per_warp + lane as usize);
            let has_task = (lane as usize) < launch.spans_per_warp && own < self.tasks();
            let mut wanted = arch::warp_vote_ballot(has_task && (self.pieces.are_next || self.is_long(&self.row(own))));
            while wanted != 0 {
                arch::keep_rolled();
                let number = first + wanted.trailing_zeros() as usize;
                wanted &= wanted - 1;
                let Some(task) = self.task(number) else { continue };
                let (mut leaders, [len, picked_len]) =
                    (Leaders { own: E::NONE, bound: E::NONE, is_empty: true }, self.lens(&task));
                let mut done = 0;
                while done < len + picked_len {
                    arch::keep_rolled();
                    let count = (if done < len { len } else { len + picked_len } - done).min(PICKING.span() as u32);
                    // A lane that has no entry reads the last again, so that no load waits behind a branch.
                    let index = |item: usize| done + (item as u32 * WARP_SIZE + lane).min(count - 1);
                    let mut entries = [E::NONE; PICKING.items];
                    if done < len && count <= PICKING.span() as u32 / 2 {
                        for item in 0..PICKING.items / 2 {
                            entries[item] = self.entry(&task, index(item), &mut faults);
                        }
                    } else if done < len {
                        for item in 0..PICKING.items {
                            entries[item] = self.entry(&task, index(item), &mut faults);
                        }
                    } else {
                        for item in 0..PICKING.items {
                            entries[item] = self.picked(&task, index(item) - len);
                        }
                    }
                    done += count;
                    let mut matters = false;
                    for item in 0..PICKING.items {
                        matters |= entries[item] < leaders.bound;
                    }
                    let mut offered = if arch::warp_vote_ballot(matters) == 0 { count } else { 0 };
                    while offered < count {
                        arch::keep_rolled();
                        leaders.offer(if offered + lane < count { entries[0] } else { E::NONE }, self.pieces.k as u32);
                        for item in 1..PICKING.items {
                            entries[item - 1] = entries[item];
                        }
                        offered += WARP_SIZE;
                    }
                }
                if (lane as usize) < self.pieces.k {
                    self.put((number, &task), lane as usize, leaders.own, &mut faults);
                }
            }
            launch.report(faults);
        }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, launch: &Launch, cores: &dyn Cores) {
        let per_chunk = (crate::engines::tuning::CPU_CHUNK * self.tasks() / self.work.len().max(1)).max(1);
        let (tasks, k) = (self.tasks(), self.pieces.k);
        // SAFETY: the caller's promise.
        unsafe { self.finish_count() };
        // SAFETY: each task is one chunk's, and each index is below its length.
        cores.for_each(tasks.div_ceil(per_chunk), &|chunk| unsafe {
            let mut faults = Faults::default();
            for number in chunk * per_chunk..tasks.min((chunk + 1) * per_chunk) {
                let Some(task) = self.task(number) else { continue };
                let (mut leaders, [len, picked_len]) = ([E::NONE; super::MOST_PICKS], self.lens(&task));
                let entries = (0..len).map(|index| self.entry(&task, index, &mut faults));
                entries.chain((0..picked_len).map(|index| self.picked(&task, index))).for_each(|entry| {
                    if entry < leaders[k - 1] {
                        let rank = leaders[..k].partition_point(|&leader| leader < entry);
                        leaders.copy_within(rank..k - 1, rank + 1);
                        leaders[rank] = entry;
                    }
                });
                (0..k).for_each(|rank| self.put((number, &task), rank, leaders[rank], &mut faults));
            }
            launch.report(faults);
        });
    }
}
