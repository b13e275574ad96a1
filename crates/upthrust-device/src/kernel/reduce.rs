//! The kernel that totals a source in order. Each block totals a long stretch, and the last to finish totals
//! the blocks.

use core::marker::PhantomData;

use super::{Grid, context, specialise, workspace_bytes};
use crate::arch;
use crate::block::{self, Shared};
use crate::grid::Tiles;
use crate::plan::Work;
use crate::source::Source;
use crate::tile::{Batch, Layout, Span};
use crate::tuning::{MOST_REDUCING_BLOCKS, Shape};
use crate::warp::{self, join, total_of_lanes};

struct Tiling<S>(PhantomData<S>);

impl<S: Source> Layout for Tiling<S> {
    const SHAPE: Shape = Shape::reduce(S::PROFILE, size_of::<S::Item>());
}

impl<S: Source> Tiling<S> {
    const FINISHED: Shared<usize> = Shared::at(0);
    const WARP_TOTALS: Shared<Option<S::Item>> = Shared::at(Self::FINISHED.end(1));
    const WORKSPACES: u32 = Self::WARP_TOTALS.end(Self::SHAPE.warps);
}

pub fn grid<S: Source>(len: usize) -> Grid {
    let shape = Tiling::<S>::SHAPE;
    let spans_per_warp = len.div_ceil(shape.tile() * MOST_REDUCING_BLOCKS).max(1);
    let grid = Grid::new(
        shape,
        len,
        spans_per_warp,
        Tiling::<S>::WORKSPACES + shape.warps * workspace_bytes::<S, Tiling<S>>(),
    );
    Grid { scratch_bytes: Tiles::<S::Item>::bytes(grid.blocks), ..grid }
}

/// The total of a span's present items, in every lane.
#[inline(always)]
fn total_of_span<T: Copy, L: Layout>(
    span: Span<L>,
    batch: &mut Batch<T, L>,
    may_drop: bool,
    operator: &impl Fn(T, T) -> T,
) -> Option<T> {
    if !may_drop {
        // SAFETY: the span has items, and none is dropped.
        return if span.len == 0 { None } else { Some(unsafe { warp::scan_span(span, batch, operator) }) };
    }
    let mut total = None;
    for row in 0..L::ROWS {
        let mut of_run = None;
        for item in row * L::RUN..(row + 1) * L::RUN {
            of_run = join(of_run, batch.get(span, item), operator);
        }
        total = join(total, total_of_lanes(of_run, operator), operator);
    }
    total
}

#[inline(always)]
pub unsafe fn run<S: Source>(
    Work { source, range, launch }: Work<S>,
    operator: &impl Fn(S::Item, S::Item) -> S::Item,
    finish: impl Fn(Option<S::Item>),
) {
    arch::launch_bounds::<Tiling<S>>();
    let (shape, spans) = (Tiling::<S>::SHAPE, launch.spans_per_warp);
    let (mut context, mut cursor) =
        (context(Tiling::<S>::WORKSPACES, workspace_bytes::<S, Tiling<S>>()), S::Cursor::default());
    // SAFETY: the launch has the memory that `grid` asked for, and the spans are within the range.
    unsafe {
        let (tile, blocks) = (arch::block_idx_x() as usize, arch::grid_dim_x() as usize);
        let warp = tile * shape.warps as usize + block::warp_index() as usize;
        let mut total = None;
        for number in warp * spans..(warp + 1) * spans {
            let of_span = specialise(
                &source,
                Span::<Tiling<S>>::nth(&range, number),
                &mut cursor,
                #[inline(always)]
                |span, cursor| {
                    let mut batch = source.load(span, cursor, &mut context);
                    total_of_span(span, &mut batch, S::PROFILE.filters || S::PROFILE.fallible, operator)
                },
            );
            total = join(total, of_span, operator);
        }
        launch.report(context.faults);
        (_, total) = block::scan_warps::<_, Tiling<S>>(Tiling::<S>::WARP_TOTALS, total, operator);
        if blocks > 1 {
            let tiles = Tiles::new(launch.scratch);
            // Its barrier also lets the warps' totals be written again.
            let finished = block::broadcast(
                Tiling::<S>::FINISHED,
                #[inline(always)]
                || {
                    tiles.publish_own(tile, total);
                    tiles.draw()
                },
            );
            if finished + 1 < blocks {
                return;
            }
            let share = blocks.div_ceil(shape.threads() as usize);
            let first = arch::thread_idx_x() as usize * share;
            total = total_of_lanes(tiles.await_all(first..blocks.min(first + share), operator), operator);
            (_, total) = block::scan_warps::<_, Tiling<S>>(Tiling::<S>::WARP_TOTALS, total, operator);
        }
        if arch::thread_idx_x() == 0 {
            finish(total);
        }
    }
}
