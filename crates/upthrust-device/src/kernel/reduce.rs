//! The kernel that totals a source in order. Each block totals a long stretch, but for the last to start, which gathers
//! their totals while they are still at work.

use core::marker::PhantomData;
use core::ops::Add;

use super::{Grid, context, specialise, workspace_bytes};
use crate::arch::{self, WARP_SIZE};
use crate::block::{self, Shared};
use crate::grid::Tiles;
use crate::plan::Work;
use crate::source::Source;
use crate::tile::{Batch, Layout, Span};
use crate::tuning::{MOST_REDUCING_BLOCKS, Shape};
use crate::warp::{self, LAST_LANE, join, total_of_lanes};

/// The layout of a reduction whose totals have the type `T`.
struct Tiling<S, T>(PhantomData<(S, T)>);

impl<S: Source, T> Layout for Tiling<S, T> {
    const SHAPE: Shape = Shape::reduce(S::PROFILE, size_of::<S::Item>());
}

impl<S: Source, T: Copy> Tiling<S, T> {
    const TICKET: Shared<usize> = Shared::at(0);
    const WARP_TOTALS: Shared<Option<T>> = Shared::at(Self::TICKET.end(1));
    const WORKSPACES: u32 = Self::WARP_TOTALS.end(Self::SHAPE.warps);
}

pub fn grid<S: Source, T: Copy>(len: usize) -> Grid {
    let shape = Tiling::<S, T>::SHAPE;
    let spans_per_warp = len.div_ceil(shape.tile() * MOST_REDUCING_BLOCKS).max(1);
    let grid = Grid::new(
        shape,
        len,
        spans_per_warp,
        Tiling::<S, T>::WORKSPACES + shape.warps * workspace_bytes::<S, Tiling<S, T>>(),
    );
    let blocks = grid.blocks + usize::from(grid.blocks > 1);
    Grid { blocks, scratch_bytes: Tiles::<T>::bytes(grid.blocks), ..grid }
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

/// Totals by an operator that need not be commutative.
#[inline(always)]
pub unsafe fn run<S: Source>(
    work: Work<S>,
    operator: &impl Fn(S::Item, S::Item) -> S::Item,
    finish: impl Fn(Option<S::Item>),
) {
    // SAFETY: the caller's promise.
    unsafe {
        run_blocks(
            work,
            #[inline(always)]
            |span, batch| total_of_span(span, batch, S::PROFILE.filters || S::PROFILE.fallible, operator),
            |total| total,
            operator,
            finish,
        );
    }
}

/// Adds exactly, so that each lane can keep a total of its own. `finish` can see the faults of all items.
#[inline(always)]
pub unsafe fn run_in_any_order<S: Source, Subtotal: Default + Into<T>, T: Copy + Default + Add<Output = T>>(
    work: Work<S>,
    add: impl Fn(Subtotal, S::Item) -> Subtotal,
    finish: impl Fn(T),
) {
    // SAFETY: the caller's promise.
    unsafe {
        run_blocks(
            work,
            #[inline(always)]
            |span, batch| {
                let (mut subtotal, span) = (Subtotal::default(), span.refreshed());
                for item in 0..Tiling::<S, T>::ITEMS {
                    if let Some(item) = batch.get(span, item) {
                        subtotal = add(subtotal, item);
                    }
                }
                Some(subtotal.into())
            },
            #[inline(always)]
            |of_lane| {
                if S::PROFILE.fallible {
                    arch::thread_fence();
                }
                Some(arch::warp_shuffle_idx(warp::scan(of_lane.unwrap_or_default(), WARP_SIZE, T::add), LAST_LANE))
            },
            &T::add,
            #[inline(always)]
            |total| finish(total.unwrap_or_default()),
        );
    }
}

/// Each lane joins what `of_span` gives it for the warp's spans, and `of_warp` turns that into the warp's total.
#[inline(always)]
unsafe fn run_blocks<S: Source, T: Copy>(
    Work { source, range, launch }: Work<S>,
    of_span: impl Fn(Span<Tiling<S, T>>, &mut Batch<S::Item, Tiling<S, T>>) -> Option<T>,
    of_warp: impl Fn(Option<T>) -> Option<T>,
    operator: &impl Fn(T, T) -> T,
    finish: impl Fn(Option<T>),
) {
    arch::launch_bounds::<Tiling<S, T>>();
    let (shape, spans) = (Tiling::<S, T>::SHAPE, launch.spans_per_warp);
    let (mut context, mut cursor) =
        (context(Tiling::<S, T>::WORKSPACES, workspace_bytes::<S, Tiling<S, T>>()), S::Cursor::default());
    // SAFETY: the launch has the memory that `grid` asked for, and the spans are within the range.
    unsafe {
        let (tiles, last) = (Tiles::new(launch.scratch), arch::grid_dim_x() as usize - 1);
        let tile = if last == 0 {
            0
        } else {
            block::broadcast(
                Tiling::<S, T>::TICKET,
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
                    Span::<Tiling<S, T>>::nth(&range, number),
                    &mut cursor,
                    #[inline(always)]
                    |span, cursor| of_span(span, &mut source.load(span, cursor, &mut context)),
                );
                total = join(total, of_span, operator);
            }
            launch.report(context.faults);
            total = of_warp(total);
        }
        (_, total) = block::scan_warps::<_, Tiling<S, T>>(Tiling::<S, T>::WARP_TOTALS, total, operator);
        if arch::thread_idx_x() == 0 {
            if tile == last { finish(total) } else { tiles.publish_own(tile, total) }
        }
    }
}
