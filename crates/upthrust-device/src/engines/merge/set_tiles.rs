//! A set operation by whole blocks: a tiled merge, and a compaction of what each thread keeps.

use super::splits::Splits;
use super::tiled::{Tiling, fill_tile};
use crate::arch;
use crate::base::{Fault, Faults, TileLayout, Value, WARP_SIZE};
use crate::coop::block::Shared;
use crate::coop::warp::LAST_LANE;
use crate::coop::{Batch, block, warp};
#[cfg(not(target_arch = "nvptx64"))]
use crate::engines::compact::Compaction;
use crate::engines::single_pass::Tile;
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{GpuSize, Grid, Kernel, Launch, Sink, Step, View, Work};
use crate::views::merge::inputs::{Comparison, Pick, Split};
use crate::views::merge::sets::{Combining, balance};
use crate::views::merge::staged::StagedRuns;
#[cfg(not(target_arch = "nvptx64"))]
use crate::views::stage::Stage;
#[cfg(not(target_arch = "nvptx64"))]
use crate::views::steps::Stages;

/// What one thread makes of its steps through a tile.
type Stretch<T, U> = Batch<U, Tiling<T, U>>;

/// A tile leaves two slots spare: for a pair that its end would cut, and for a front that has reached its end.
pub const fn tile_len<T, U>() -> usize {
    Tiling::<T, U>::LEN - 2
}

/// Puts what a step leaves of a set operation's items at the front of the sink, as far as the launch's capacity allows.
/// It follows [`FindSplits`](super::splits::FindSplits) for tiles of [`tile_len`], and the views must be infallible.
pub struct CombineTiles<'a, S, G, K> {
    pub work: Work<'a, S>,
    pub splits: Splits,
    /// Unless it can fail or filter, it is also given items that the operation does not keep.
    pub step: G,
    pub sink: K,
}

/// # Safety
/// The methods need what the kernel's bodies do.
impl<T: Value, U: Value, A, B, F, M, G, K> CombineTiles<'_, Combining<A, B, F, M>, G, K>
where
    A: View<Item = T>,
    B: View<Item = T>,
    F: Comparison<T>,
    M: Fn(Pick<T>) -> U + Value,
    G: Step<U>,
    K: Sink<G::Out>,
{
    /// The length of the range, if each tile's spare slots counted.
    #[inline(always)]
    fn slots(&self) -> usize {
        self.work.len().div_ceil(tile_len::<T, G::Out>()) * Tiling::<T, G::Out>::LEN
    }

    /// This thread's steps through the filled runs, and a bit for each that is kept.
    #[inline(always)]
    unsafe fn combine_stretch(
        &self,
        start: Split,
        runs: StagedRuns<T>,
        faults: &mut Faults,
    ) -> (Stretch<T, G::Out>, u32) {
        let (items, compare) = (Tiling::<T, G::Out>::ITEMS as u32, &self.work.source.inputs.compare);
        let (first, mut stretch, mut taken) = (arch::thread_idx_x() * items, Batch::blank(), [0; 2]);
        let mut dropped = 0u32;
        if first >= runs.end {
            return (stretch, 0);
        }
        // SAFETY: the runs are filled, and not empty, so the slot after them holds an item too.
        unsafe {
            let fronts = runs.seek(first, compare);
            let (next, _) = runs.take::<false>(&mut { fronts }, compare);
            let (mut left, mut right) = balance(
                (fronts.left, fronts.right),
                (0, runs.middle..runs.end),
                #[inline(always)]
                |_, slot| compare(&runs.slots.read(slot), &next).is_eq(),
            );
            let (mut left_item, mut right_item) = (runs.slots.read(left), runs.slots.read(right));
            let stop = runs.middle + runs.end.min(first + items);
            for step in 0..Tiling::<T, G::Out>::ITEMS {
                let (order, goes_on) = (compare(&left_item, &right_item), left + right < stop);
                let takes_left = goes_on & (left < runs.middle) & ((right >= runs.end) | order.is_le());
                let takes_right = goes_on & (right < runs.end) & ((left >= runs.middle) | order.is_ge());
                let (item, slot) = if takes_left { (left_item, left) } else { (right_item, right) };
                let is_kept = self.work.source.operation.keeps(takes_left.into(), takes_right.into()) != 0;
                if const { !G::FALLIBLE && !G::FILTERS } || is_kept {
                    let position = start.position() + (left + right - runs.middle) as usize;
                    let item = (self.work.source.make)(self.work.source.inputs.pick(item, start, runs.middle, slot));
                    match faults.ok(self.step.apply(position, item).map_err(|cause| Fault::new(cause, position))) {
                        Some(Some(item)) => stretch.set(step, item),
                        _ => dropped |= 1 << step,
                    }
                }
                if takes_left {
                    (left, taken[0]) = (left + 1, taken[0] | 1 << step);
                    left_item = runs.slots.read(left);
                }
                if takes_right {
                    (right, taken[1]) = (right + 1, taken[1] | 1 << step);
                    right_item = runs.slots.read(right);
                }
            }
        }
        (stretch, self.work.source.operation.keeps(taken[0], taken[1]) & !dropped)
    }

    #[inline(always)]
    unsafe fn combine_tile(&self, launch: &Launch) {
        let (slots, sink, mut faults) = (self.slots(), &self.sink, Faults::default());
        arch::launch_bounds::<Tiling<T, G::Out>>();
        let (free, shape) = (Tile::<usize, Tiling<T, G::Out>>::FREE, Tiling::<T, G::Out>::SHAPE);
        // SAFETY: the launch is as its grid asked. Publishing has a barrier, after which each warp has its own part of
        // the slots. Ranks are distinct, and are written only below the capacity.
        unsafe {
            let Some((tile, span)) = Tile::<usize, Tiling<T, G::Out>>::draw(launch, &(0..slots), 1) else { return };
            let (start, end) =
                (self.splits.of(span / shape.warps as usize), self.splits.of(span / shape.warps as usize + 1));
            // Only bad input can put the splits out of order, or too far apart.
            let of_left = end.left.saturating_sub(start.left).min(shape.tile() - 1);
            let of_right = end.right.saturating_sub(start.right).min(shape.tile() - 1 - of_left);
            let end = Split { left: start.left + of_left, right: start.right + of_right };
            let runs = StagedRuns::between(Shared::at(free), start, end);
            fill_tile::<T, Tiling<T, G::Out>>(&self.work.source.inputs, start, runs);
            let (stretch, kept) = self.combine_stretch(start, runs, &mut faults);
            launch.report(faults);

            let through = warp::scan(kept.count_ones(), WARP_SIZE, u32::wrapping_add);
            let (count, add) = (arch::warp_shuffle_idx(through, LAST_LANE) as usize, &usize::wrapping_add);
            let published = tile.publish(Some(count), add);
            let stage = Shared::<G::Out>::at(free + block::warp_index() * Tiling::<T, G::Out>::WARP_BYTES);
            let mut rank = through - kept.count_ones();
            for step in 0..Tiling::<T, G::Out>::ITEMS {
                if kept >> step & 1 == 1 {
                    stage.write(rank, stretch.slot(step).assume_init());
                    rank += 1;
                }
            }
            let first =
                tile.resolve(published, None, add, |total| launch.finish_count(0, total.unwrap_or(0))).unwrap_or(0);
            let (fitting, mut rank) = (launch.capacities[0].saturating_sub(first).min(count) as u32, warp::lane());
            while rank < fitting {
                let _ = sink.put(first + rank as usize, stage.read(rank));
                rank += WARP_SIZE;
            }
        }
    }
}

impl<T: Value, U: Value, A, B, F, M, G, K> Kernel for CombineTiles<'_, Combining<A, B, F, M>, G, K>
where
    A: View<Item = T>,
    B: View<Item = T>,
    F: Comparison<T>,
    M: Fn(Pick<T>) -> U + Value,
    G: Step<U>,
    K: Sink<G::Out>,
{
    #[inline(always)]
    fn grid(&self, _: GpuSize) -> Grid {
        Tile::<usize, Tiling<T, G::Out>>::grid(self.slots(), 1, Tiling::<T, G::Out>::WARP_BYTES)
    }

    #[inline(always)]
    unsafe fn run_thread(&self, launch: &Launch) {
        // SAFETY: the caller's promise.
        unsafe { self.combine_tile(launch) }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, launch: &Launch, cores: &dyn Cores) {
        let work = self.work.of(Stage::new(self.work.source, self.step).map(|item| (item, true)));
        // SAFETY: the caller's promise.
        unsafe { Compaction { work, sinks: [&self.sink] }.run_on_cpu(launch, cores) }
    }
}
