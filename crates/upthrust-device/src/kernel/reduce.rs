//! The kernel that totals a source in order. Each block totals a long stretch, but for the last to start, which gathers
//! their totals while they are still at work.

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
    const TICKET: Shared<usize> = Shared::at(0);
    const WARP_TOTALS: Shared<Option<S::Item>> = Shared::at(Self::TICKET.end(1));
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
    let blocks = grid.blocks + usize::from(grid.blocks > 1);
    Grid { blocks, scratch_bytes: Tiles::<S::Item>::bytes(grid.blocks), ..grid }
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
        let (tiles, last) = (Tiles::new(launch.scratch), arch::grid_dim_x() as usize - 1);
        let tile = if last == 0 {
            0
        } else {
            block::broadcast(
                Tiling::<S>::TICKET,
                #[inline(always)]
                || tiles.draw(),
            )
        };
        // The shuffle tells ptxas that the lanes agree.
        let (tile, warp) = (arch::warp_shuffle_idx(tile as u32, 0) as usize, block::warp_index() as usize);
        let mut total = None;
        if last > 0 && tile == last {
            let share = last.div_ceil(shape.warps as usize);
            total = tiles.await_all(warp * share..last.min((warp + 1) * share), operator);
        } else {
            let first = (tile * shape.warps as usize + warp) * spans;
            for number in first..first + spans {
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
        }
        (_, total) = block::scan_warps::<_, Tiling<S>>(Tiling::<S>::WARP_TOTALS, total, operator);
        if arch::thread_idx_x() == 0 {
            if tile == last { finish(total) } else { tiles.publish_own(tile, total) }
        }
    }
}
