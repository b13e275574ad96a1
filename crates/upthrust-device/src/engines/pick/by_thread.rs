//! A thread goes through a short row, and keeps its least keys so far in registers. It takes in a few at a time, by
//! Batcher's bitonic networks, which have no branches for the lanes to differ on.

use super::{Entry, Picking, Task};
use crate::arch;
use crate::base::{Faults, Shape, TileLayout, Value};
use crate::engines::tuning::{EACH_INDEX, KEYS_MERGED_AT_ONCE as AT_ONCE, MOST_PICKS_OF_THREAD as MOST_PICKS};
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{GpuSize, Grid, Kernel, Launch, Sink, View};

/// Whether a thread has registers for that many entries.
pub const fn suits<E>(k: usize) -> bool {
    size_of::<E>() <= size_of::<u64>() && k <= MOST_PICKS
}

/// Does the part of a picking that is in the short rows. Its pieces must not be next.
pub struct ShortRows<P>(pub P);

impl<P> TileLayout for ShortRows<P> {
    const SHAPE: Shape = EACH_INDEX;
}

/// Sorts each group of `2^steps` entries, which must rise and then fall, or the reverse. The groups rise and fall by turns.
#[inline(always)]
fn merge<E: Entry, const N: usize>(entries: &mut [E; N], steps: u32) {
    for step in 0..steps {
        let distance = 1 << (steps - 1 - step);
        for index in 0..N {
            if index & distance == 0 {
                let (first, second) = (entries[index], entries[index | distance]);
                let swaps = (second < first) ^ (index >> steps & 1 == 1);
                (entries[index], entries[index | distance]) = if swaps { (second, first) } else { (first, second) };
            }
        }
    }
}

impl<V: View, E: Entry, U: Value, G, F, K: Sink<U>> Kernel for ShortRows<Picking<'_, V, E, G, F, K>>
where
    G: Fn(&V::Item) -> u64 + Sync,
    F: Fn(u32, V::Item) -> U + Sync,
{
    fn grid(&self, _: GpuSize) -> Grid {
        Grid::new(Self::SHAPE, self.0.tasks(), 1, 0)
    }

    #[inline(always)]
    unsafe fn run_thread(&self, launch: &Launch) {
        arch::launch_bounds::<Self>();
        let (Self(picking), mut faults) = (self, Faults::default());
        let number = arch::block_idx_x() as usize * Self::SHAPE.tile() + arch::thread_idx_x() as usize;
        if number >= picking.tasks() {
            return;
        }
        // SAFETY: the row exists and is this thread's, and each index is below its length.
        unsafe {
            let task = Task { positions: picking.row(number), pieces: 0..0 };
            if picking.is_long(&task.positions) {
                return;
            }
            let (mut leaders, [len, _], mut done) = ([E::NONE; MOST_PICKS], picking.lens(&task), 0);
            while done < len {
                arch::keep_rolled();
                let mut entries = [E::NONE; AT_ONCE];
                for item in 0..AT_ONCE {
                    // Past the end it reads the last again, so that no load waits behind a branch.
                    let entry = picking.entry(&task, (done + item as u32).min(len - 1), &mut faults);
                    entries[item] = if done + (item as u32) < len { entry } else { E::NONE };
                }
                for steps in 0..AT_ONCE.ilog2() {
                    merge(&mut entries, steps + 1);
                }
                for item in 0..AT_ONCE {
                    leaders[MOST_PICKS - 1 - item] = leaders[MOST_PICKS - 1 - item].min(entries[item]);
                }
                merge(&mut leaders, MOST_PICKS.ilog2());
                done += AT_ONCE as u32;
            }
            for rank in 0..picking.pieces.k {
                arch::keep_rolled();
                picking.put((number, &task), rank, leaders[0], &mut faults);
                for item in 1..MOST_PICKS {
                    leaders[item - 1] = leaders[item];
                }
            }
            launch.report(faults);
        }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, _: &Launch, _: &dyn Cores) {
        arch::trap("on the CPU, no row is short")
    }
}
