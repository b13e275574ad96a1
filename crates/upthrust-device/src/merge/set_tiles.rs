//! A set operation by whole blocks: a tiled merge, and a compaction of what each thread keeps.

use core::ops::Range;

use super::inputs::{Comparison, Pick, Split};
use super::sets::{Combining, balance};
use super::staged::Runs;
use super::tiled::{OnGpu, Tiling, fill_tile, find_splits, split_bytes, split_of};
use crate::arch::{self, WARP_SIZE};
use crate::block::{self, Shared};
use crate::fault::Faults;
use crate::kernel::prefix::Tile;
use crate::launch::Launch;
use crate::plan::Engine;
use crate::sink::Sink;
use crate::source::{Value, View};
use crate::tile::{Batch, Layout};
use crate::warp::{self, LAST_LANE};

/// A tile leaves two slots spare: for a pair that its end would cut, and for a front that has reached its end.
const fn tile_len<T, U>() -> usize {
    Tiling::<T, U>::LEN - 2
}

pub fn table_bytes<T, U>(len: usize) -> usize {
    split_bytes(len, tile_len::<T, U>())
}

/// # Safety
/// The methods need what an engine's do, infallible views, and a table of `table_bytes`.
impl<T: Value, U: Value, A, B, F, M> Combining<A, B, F, M>
where
    A: View<Item = T>,
    B: View<Item = T>,
    F: Comparison<T>,
    M: Fn(Pick<T>) -> U + Value,
{
    #[inline(always)]
    pub unsafe fn find_tiles(&self, engine: &mut impl Engine, range: Range<usize>, launch: &Launch) {
        // SAFETY: the range is within the merge.
        unsafe {
            find_splits(
                engine,
                launch,
                (range.end - range.start, tile_len::<T, U>()),
                #[inline(always)]
                |offset| Some(self.split(range.start + offset, tile_len::<T, U>(), &mut Faults::default())),
            )
        }
    }

    /// This thread's steps through the filled runs, and a bit for each that is kept.
    #[inline(always)]
    unsafe fn combine_stretch(&self, start: Split, runs: Runs<T>) -> (Batch<U, Tiling<T, U>>, u32) {
        let (items, compare) = (Tiling::<T, U>::ITEMS as u32, &self.inputs.compare);
        let (first, mut stretch, mut taken) = (arch::thread_idx_x() * items, Batch::blank(), [0; 2]);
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
            for step in 0..Tiling::<T, U>::ITEMS {
                let (order, goes_on) = (compare(&left_item, &right_item), left + right < stop);
                let takes_left = goes_on & (left < runs.middle) & ((right >= runs.end) | order.is_le());
                let takes_right = goes_on & (right < runs.end) & ((left >= runs.middle) | order.is_ge());
                let (item, slot) = if takes_left { (left_item, left) } else { (right_item, right) };
                stretch.set(step, (self.make)(self.inputs.pick(item, start, runs.middle, slot)));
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
        (stretch, self.operation.keeps(taken[0], taken[1]))
    }

    #[inline(always)]
    unsafe fn combine_tile(&self, slots: usize, launch: &Launch, sink: &impl Sink<U>) {
        arch::launch_bounds::<Tiling<T, U>>();
        let (free, shape) = (Tile::<usize, Tiling<T, U>>::FREE, Tiling::<T, U>::SHAPE);
        // SAFETY: the launch is as its grid asked. Publishing has a barrier, after which each warp has its own part of
        // the slots. Ranks are distinct, and are written only below the capacity.
        unsafe {
            let Some((tile, span)) = Tile::<usize, Tiling<T, U>>::draw(launch, &(0..slots), 1) else { return };
            let (start, end) =
                (split_of(launch, span / shape.warps as usize), split_of(launch, span / shape.warps as usize + 1));
            // Only bad input can put the splits out of order, or too far apart.
            let of_left = end.left.saturating_sub(start.left).min(shape.tile() - 1);
            let of_right = end.right.saturating_sub(start.right).min(shape.tile() - 1 - of_left);
            let end = Split { left: start.left + of_left, right: start.right + of_right };
            let runs = Runs::between(Shared::at(free), start, end);
            fill_tile::<T, Tiling<T, U>>(&self.inputs, start, runs);
            let (stretch, kept) = self.combine_stretch(start, runs);

            let through = warp::scan(kept.count_ones(), WARP_SIZE, u32::wrapping_add);
            let (count, add) = (arch::warp_shuffle_idx(through, LAST_LANE) as usize, &usize::wrapping_add);
            let published = tile.publish(Some(count), add);
            let stage = Shared::<U>::at(free + block::warp_index() * Tiling::<T, U>::WARP_BYTES);
            let mut rank = through - kept.count_ones();
            for step in 0..Tiling::<T, U>::ITEMS {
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

    #[inline(always)]
    pub unsafe fn combine_tiles(&self, engine: &mut impl Engine, len: usize, launch: &Launch, sink: &impl Sink<U>) {
        let slots = len.div_ceil(tile_len::<T, U>()) * Tiling::<T, U>::LEN;
        // SAFETY: the caller's promise.
        unsafe {
            let kernel = OnGpu(
                || Tile::<usize, Tiling<T, U>>::grid(slots, 1, Tiling::<T, U>::WARP_BYTES),
                #[inline(always)]
                || self.combine_tile(slots, launch, sink),
            );
            engine.run_kernel(&kernel, launch)
        }
    }
}
