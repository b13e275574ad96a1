//! The kernel that scans in one pass. Items stay in registers while the tile learns its prefix.

use core::marker::PhantomData;

use super::prefix::{Tile, prefetch_ahead};
use super::{Grid, context, workspace_bytes};
use crate::plan::{Start, Work};
use crate::sink::Sink;
use crate::source::Source;
use crate::tile::{Batch, Layout, Span};
use crate::tuning::Shape;
use crate::{arch, warp};

struct Tiling<S>(PhantomData<S>);

impl<S: Source> Layout for Tiling<S> {
    const SHAPE: Shape = Shape::scan(S::PROFILE, size_of::<S::Item>());
}

pub fn grid<S: Source>(len: usize) -> Grid {
    Tile::<S::Item, Tiling<S>>::grid(len, 1, workspace_bytes::<S, Tiling<S>>())
}

/// Turns the totals within a span into totals from the beginning.
#[inline(always)]
fn add_prefix<T: Copy, L: Layout>(
    span: Span<L>,
    batch: &mut Batch<T, L>,
    prefix: T,
    is_exclusive: bool,
    operator: &impl Fn(T, T) -> T,
) {
    if is_exclusive {
        warp::shift_span(batch);
    }
    for item in 0..L::ITEMS {
        if is_exclusive && item == 0 && warp::lane() == 0 {
            batch.set(item, prefix);
        } else if let Some(total) = batch.get(span, item) {
            batch.set(item, operator(prefix, total));
        }
    }
}

#[inline(always)]
pub unsafe fn run<S: Source>(
    Work { source, range, launch }: Work<S>,
    start: Start<S::Item>,
    operator: &impl Fn(S::Item, S::Item) -> S::Item,
    sink: &impl Sink<S::Item>,
    finish: impl Fn(Option<S::Item>),
) {
    arch::launch_bounds::<Tiling<S>>();
    let mut context = context(Tile::<S::Item, Tiling<S>>::FREE, workspace_bytes::<S, Tiling<S>>());
    // SAFETY: the launch is as `grid` asked, and the span is within the range and this warp's alone.
    unsafe {
        let Some((tile, span)) = Tile::<S::Item, Tiling<S>>::draw(launch, &range, 1) else { return };
        let span = Span::<Tiling<S>>::nth(&range, span);
        prefetch_ahead(&source, span, range.end);
        let (mut batch, total) = span.specialise(
            #[inline(always)]
            |span| {
                let mut batch = source.load(span, &mut S::Cursor::default(), &mut context);
                // A span with a fault is left out: nobody will see the output.
                let failed = S::PROFILE.fallible && arch::warp_vote_ballot(batch.dropped != 0) != 0;
                let total =
                    if span.len == 0 || failed { None } else { Some(warp::scan_span(span, &mut batch, operator)) };
                (batch, total)
            },
        );
        let prefix = tile.resolve(tile.publish(total, operator), start.initial(), operator, finish);
        if total.is_some() {
            batch.dropped = 0;
            span.specialise(
                #[inline(always)]
                |span| {
                    if let Some(prefix) = prefix {
                        add_prefix(span, &mut batch, prefix, matches!(start, Start::Exclusive(_)), operator);
                    }
                    sink.put_all(span, &batch, &mut context.faults);
                },
            );
        }
        launch.report(context.faults);
    }
}
