//! The kernel that finds the first item that a filter keeps, and stops once nothing earlier can turn up.
//!
//! Blocks draw tickets for tiles in rising order, and leave when a position before their tile has been found. The last
//! to leave reads the item there again. A source that can fail is read to its end, so that its error does not depend on
//! how far the blocks had got.

use core::marker::PhantomData;

use super::loading::{context, specialise, workspace_bytes};
use super::reduce::finish_total;
use super::tuning::{SEARCHING_BLOCKS, SPANS_PER_TICKET};
use crate::arch;
use crate::base::{Combine, Max, Shape, TileLayout, WARP_SIZE};
use crate::coop::block::Shared;
use crate::coop::{COUNTER_WORDS, Span, block, warp};
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{
    Algorithm, Checked, Division, GpuSize, Grid, Kernel, Launch, Launches, Length, Nth, Room, Sink, Source, Terms, Work,
};

/// The first item of a source, or else this one.
pub struct FirstOr<T>(pub Option<T>);

impl<S: Source> Algorithm<S> for FirstOr<S::Item> {
    type Item = S::Item;
    const TERMS: Terms = Terms::one_kernel(Length::Counted, Division::Shards);

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<S>, output: Room<impl Sink<S::Item>>) {
        let kernel = Search { work: input.work(), otherwise: self.0, sink: output.sink_for(Length::Counted) };
        // SAFETY: the source is checked, and the sink has room for the launch's capacity.
        unsafe { on.launch(Nth::<0>, kernel) }
    }
}

struct Search<'a, S: Source, K> {
    work: Work<'a, S>,
    otherwise: Option<S::Item>,
    sink: K,
}

struct Tiling<S>(PhantomData<S>);

impl<S: Source> TileLayout for Tiling<S> {
    const SHAPE: Shape = Shape::search(S::PROFILE, size_of::<S::Item>());
}

/// The tickets of even and of odd rounds. With two, a round needs only one barrier.
const TICKETS: Shared<[usize; 2]> = Shared::at(0);
const NOWHERE: usize = usize::MAX;

impl<S: Source, K: Sink<S::Item>> Search<'_, S, K> {
    /// # Safety
    /// As for [`finish_total`], with a position of the range or [`NOWHERE`].
    #[inline(always)]
    unsafe fn finish(&self, position: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            let found = if position == NOWHERE { None } else { self.work.source.read(position).unwrap_or(None) };
            finish_total(self.work.launch, &self.sink, found.or(self.otherwise));
        }
    }
}

impl<S: Source, K: Sink<S::Item>> Kernel for Search<'_, S, K> {
    fn grid(&self, gpu: GpuSize) -> Grid {
        let shape = Tiling::<S>::SHAPE;
        let grid =
            Grid::new(shape, self.work.len(), 1, TICKETS.end(2) + shape.warps * workspace_bytes::<S, Tiling<S>>());
        Grid { blocks: grid.blocks.min(gpu.scale(SEARCHING_BLOCKS)), scratch_bytes: 3 * 8 * COUNTER_WORDS, ..grid }
    }

    #[inline(always)]
    unsafe fn run_thread(&self, launch: &Launch) {
        arch::launch_bounds::<Tiling<S>>();
        let (Work { source, range, .. }, shape) = (&self.work, Tiling::<S>::SHAPE);
        let (mut context, mut cursor) =
            (context(TICKETS.end(2), workspace_bytes::<S, Tiling<S>>()), S::Cursor::default());
        // The position is kept as its complement, so that the zero at the start stands for none.
        let (tickets, found, finished) = (
            launch.scratch,
            launch.scratch.wrapping_add(COUNTER_WORDS),
            launch.scratch.wrapping_add(2 * COUNTER_WORDS),
        );
        let (blocks, mut round) = (arch::grid_dim_x() as usize, 0);
        // SAFETY: the launch is as `grid` asked, and the spans are within the range. The fences order each block's find
        // before its count, and the last count before the read.
        unsafe {
            loop {
                let [ticket, earliest] = block::broadcast(
                    Shared::at(TICKETS.address(round)),
                    #[inline(always)]
                    || [arch::atomic_fetch_add(tickets, 1) as usize, !arch::load_relaxed(found) as usize],
                );
                let spans = if ticket < blocks { 1 } else { SPANS_PER_TICKET };
                let tile = ticket + ticket.saturating_sub(blocks) * (SPANS_PER_TICKET - 1);
                if range.start + tile * shape.tile()
                    >= range.end.min(if S::PROFILE.fallible { NOWHERE } else { earliest })
                {
                    break;
                }
                let (first, mut own) = (tile * shape.warps as usize + block::warp_index() as usize * spans, NOWHERE);
                for number in first..first + spans {
                    specialise(
                        source,
                        Span::<Tiling<S>>::nth(range, number),
                        &mut cursor,
                        #[inline(always)]
                        |span, cursor| {
                            let (batch, mut offset) = (source.load(span, cursor, &mut context), u32::MAX);
                            for step in 0..Tiling::<S>::ITEMS {
                                let item = Tiling::<S>::ITEMS - 1 - step;
                                if batch.get(span, item).is_some() {
                                    offset = Span::<Tiling<S>>::distance(item) as u32;
                                }
                            }
                            if offset != u32::MAX {
                                own = own.min(span.position(0) + offset as usize);
                            }
                        },
                    );
                }
                if arch::warp_vote_ballot(own != NOWHERE) != 0 {
                    let least = warp::scan(own, WARP_SIZE, usize::min);
                    if warp::lane() == warp::LAST_LANE {
                        arch::atomic_combine(found, !least as u64, Combine::of::<Max, u64>());
                        arch::thread_fence();
                    }
                }
                round ^= 1;
            }
            launch.report(context.faults);
            if arch::thread_idx_x() == 0 {
                arch::thread_fence();
                if arch::atomic_fetch_add(finished, 1) + 1 == blocks as u64 {
                    arch::thread_fence();
                    self.finish(!arch::load_relaxed(found) as usize);
                }
            }
        }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, launch: &Launch, cores: &dyn Cores) {
        use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

        use super::tuning::CPU_CHUNK;

        let Work { source, range, .. } = &self.work;
        let (next, earliest) = (AtomicUsize::new(range.start), AtomicUsize::new(NOWHERE));
        cores.for_each(cores.count().min(range.len().div_ceil(CPU_CHUNK)), &|_| {
            loop {
                let (start, mut own) = (next.fetch_add(CPU_CHUNK, Relaxed), NOWHERE);
                if start >= range.end || !S::PROFILE.fallible && start >= earliest.load(Relaxed) {
                    return;
                }
                let chunk = start..range.end.min(start + CPU_CHUNK);
                // SAFETY: the chunk is part of the range, and the launch is valid.
                unsafe { launch.report(source.walk(chunk, |position, _| own = own.min(position))) };
                earliest.fetch_min(own, Relaxed);
            }
        });
        // SAFETY: it is called once, after every chunk.
        unsafe { self.finish(earliest.into_inner()) }
    }
}
