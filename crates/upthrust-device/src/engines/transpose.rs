//! The kernel that transposes a matrix. A block reads a square tile by its rows, and writes it by its columns.

use super::tuning::{TRANSPOSED_SIDE as SIDE, TRANSPOSITION, WIDEST_TRANSPOSED_ITEM};
use crate::arch;
use crate::base::{Faults, Shape, TileLayout};
use crate::coop::block::Shared;
use crate::coop::{block, warp};
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{
    Accepts, Algorithm, Checked, Division, Fusing, GpuSize, Grid, Kernel, Launch, Launches, Length, Nth, Room, Sink,
    Terms, View, Work,
};

/// The transpose of a view that has this many rows, end to end, of this many columns.
#[derive(Clone, Copy)]
pub struct Transposing {
    pub rows: usize,
    pub columns: usize,
}

impl<V: View> Algorithm<V> for Transposing {
    type Item = V::Item;
    const TERMS: Terms = Terms::one_kernel(Length::PerPosition, Division::Indivisible);

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<V>, output: Room<impl Sink<V::Item>>) {
        let kernel = Transposition { work: input.work(), shape: *self, sink: output.sink_for(Length::PerPosition) };
        // SAFETY: the view is checked, and the sink has room for each position of the range.
        unsafe { on.launch(Nth::<0>, kernel) }
    }
}

impl<V: View> Fusing<V> for Transposing {
    const ACCEPTS: Accepts = Accepts::Maps;
}

struct Transposition<'a, V, K> {
    work: Work<'a, V>,
    shape: Transposing,
    sink: K,
}

impl<V, K> TileLayout for Transposition<'_, V, K> {
    const SHAPE: Shape = TRANSPOSITION;
}

impl<V: View, K: Sink<V::Item>> Transposition<'_, V, K> {
    /// A wide item fills the sectors of the cache by itself. One that fails would leave a gap in the tile.
    const IS_STAGED: bool = size_of::<V::Item>() <= WIDEST_TRANSPOSED_ITEM && !V::PROFILE.fallible;
    /// A spare item in each row spreads a column over the banks.
    const TILE: Shared<V::Item> = Shared::at(0);
    const PITCH: u32 = SIDE as u32 + 1;

    #[inline(always)]
    fn tiles(&self) -> usize {
        self.shape.rows.div_ceil(SIDE).saturating_mul(self.shape.columns.div_ceil(SIDE))
    }

    /// The first row and column of a tile.
    #[inline(always)]
    fn corner(&self, tile: usize) -> (usize, usize) {
        let across = self.shape.columns.div_ceil(SIDE).max(1);
        (tile / across * SIDE, tile % across * SIDE)
    }

    /// Where an item comes from and goes to, if the matrix has it and the range wants it.
    #[inline(always)]
    fn route(&self, row: usize, column: usize) -> Option<(usize, usize)> {
        let Transposing { rows, columns } = self.shape;
        let (from, to) = (row.wrapping_mul(columns).wrapping_add(column), column.wrapping_mul(rows).wrapping_add(row));
        (row < rows && column < columns && from < self.work.source.extent() && self.work.range.contains(&to))
            .then_some((from, to))
    }

    /// Whether each item of a tile has a route.
    #[inline(always)]
    fn is_whole(&self, top: usize, left: usize) -> bool {
        self.route(top, left).is_some() && self.route(top + SIDE - 1, left + SIDE - 1).is_some()
    }

    /// # Safety
    /// As for the kernel's bodies, with one thread for each item.
    #[inline(always)]
    unsafe fn move_item(&self, row: usize, column: usize, faults: &mut Faults) {
        // SAFETY: the route is within the view and the range.
        unsafe {
            if let Some((from, to)) = self.route(row, column)
                && let Some(Some(item)) = faults.ok(self.work.source.read(from))
            {
                let _ = self.sink.put(to, item);
            }
        }
    }
}

impl<V: View, K: Sink<V::Item>> Kernel for Transposition<'_, V, K> {
    fn grid(&self, _: GpuSize) -> Grid {
        let shared_bytes = if Self::IS_STAGED { Self::TILE.end(Self::PITCH * SIDE as u32) } else { 0 };
        Grid { blocks: self.tiles().max(1), threads: Self::SHAPE.threads(), shared_bytes, ..Grid::default() }
    }

    #[inline(always)]
    unsafe fn run_thread(&self, launch: &Launch) {
        arch::launch_bounds::<Self>();
        let ((top, left), lane) = (self.corner(arch::block_idx_x() as usize), warp::lane());
        let (first, mut faults) = (block::warp_index() * Self::ITEMS as u32, Faults::default());
        // SAFETY: routes are within the view and the range. A view that cannot fail fills a whole tile.
        unsafe {
            if const { Self::IS_STAGED } && self.is_whole(top, left) {
                let Transposing { rows, columns } = self.shape;
                let from = (top + first as usize) * columns + left + lane as usize;
                let to = (left + first as usize) * rows + top + lane as usize;
                let mut items = [None; TRANSPOSITION.items];
                for step in 0..Self::ITEMS {
                    items[step] = self.work.source.read(from + step * columns).unwrap_or(None);
                }
                for step in 0..Self::ITEMS {
                    if let Some(item) = items[step] {
                        Self::TILE.write((first + step as u32) * Self::PITCH + lane, item);
                    }
                }
                arch::sync_threads();
                for step in 0..Self::ITEMS {
                    let _ = self.sink.put(to + step * rows, Self::TILE.read(lane * Self::PITCH + first + step as u32));
                }
            } else {
                for step in 0..arch::opaque(Self::ITEMS as u32) {
                    self.move_item(top + lane as usize, left + (first + step) as usize, &mut faults);
                }
            }
            launch.report(faults);
        }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, launch: &Launch, cores: &dyn Cores) {
        // SAFETY: each item is in one tile, and the launch is valid.
        super::cpu::chunks::Chunks::new::<[u8; 4 * SIDE * SIDE]>(cores, 0..self.tiles()).for_each(&|tiles| unsafe {
            let mut faults = Faults::default();
            for (top, left) in tiles.map(|tile| self.corner(tile)) {
                (left..left + SIDE)
                    .for_each(|column| (top..top + SIDE).for_each(|row| self.move_item(row, column, &mut faults)));
            }
            launch.report(faults);
        });
    }
}
