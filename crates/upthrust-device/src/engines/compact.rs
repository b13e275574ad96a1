//! The kernel that compacts or partitions in one pass. Each warp lines its items up in shared memory while the
//! tile's counts travel to the later tiles, and then writes them out contiguously.

use core::marker::PhantomData;
use core::ops::Range;

use super::loading::{context, workspace_bytes};
use super::partial_tile::Short;
use super::single_pass::{Tile, prefetch_ahead};
use super::tuning::WIDEST_STAGED_ITEM;
use super::{partial_tile, sparse_compact, table_compact};
use crate::arch;
use crate::base::{Shape, TileLayout, Value, WARP_SIZE, max, static_if};
use crate::coop::block::Shared;
use crate::coop::{Batch, Counts, Span, warp};
#[cfg(not(target_arch = "nvptx64"))]
use crate::engines::cpu::chunks::Chunks;
#[cfg(not(target_arch = "nvptx64"))]
use crate::engines::cpu::loops::{Sorted, put_items};
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{Context, GpuSize, Grid, Kernel, Launch, Sink, Source, Work};

struct Tiling<T, S>(PhantomData<(T, S)>);

impl<T, S: Source> TileLayout for Tiling<T, S> {
    const SHAPE: Shape = if let Some(shape) = Self::IN_ROUNDS { shape } else { Round::<T, S>::SHAPE };
    const WORKS_IN_PLACE: bool = S::PROFILE.is_overwritten;
}

/// What a warp loads at once: its whole share of a tile, unless that goes in rounds.
struct Round<T, S>(PhantomData<(T, S)>);

impl<T, S: Source> TileLayout for Round<T, S> {
    const SHAPE: Shape = Shape::compact(S::PROFILE, size_of::<T>());
}

impl<T, S: Source> Tiling<T, S> {
    const IN_ROUNDS: Option<Shape> = if S::PROFILE.steps || S::PROFILE.is_overwritten {
        None
    } else {
        Round::<T, S>::SHAPE.in_rounds(size_of::<T>())
    };
    const IS_STAGED: bool = size_of::<T>() <= WIDEST_STAGED_ITEM;
    const STAGE_BYTES: usize = if Self::IS_STAGED { Self::SHAPE.span() * size_of::<T>() } else { 0 };
    /// Even of a few wide items, a second unrolled copy of the loads would spill.
    const LOOPS_OVER_PARTIAL_TILE: bool = Self::IS_STAGED && !S::PROFILE.steps && Self::ITEMS > Short::<Self>::ITEMS;
    /// The stage takes the place of the source's workspace.
    const WARP_BYTES: u32 = max(Self::STAGE_BYTES, workspace_bytes::<S, Self>() as usize) as u32;
}

fn grid<T, S: Source, const SIDES: usize>(len: usize) -> Grid {
    Tile::<[usize; SIDES], Tiling<T, S>>::grid(len, 1, Tiling::<T, S>::WARP_BYTES)
}

/// A thread's items of a span, and for each side a bit for each item that goes there.
///
/// # Safety
/// As for [`Source::load`].
#[inline(always)]
unsafe fn choose<T: Value, S: Source<Item = (T, bool)>, L: TileLayout>(
    source: &S,
    span: Span<L>,
    context: &mut Context,
) -> (Batch<T, L>, [u64; 2]) {
    // SAFETY: the caller's promise.
    let batch = unsafe { source.load(span, &mut S::Cursor::default(), context) };
    let (mut items, mut chosen) = (Batch::unset(), [0u64; 2]);
    for item in 0..L::ITEMS {
        if let Some((value, is_first)) = batch.get(span, item) {
            items.set(item, value);
            chosen[0] |= u64::from(is_first) << item;
            chosen[1] |= u64::from(!is_first) << item;
        }
    }
    (items, chosen)
}

/// The same bits. The compiler would otherwise see through the mask, and keep a register for each item's flag.
#[inline(always)]
fn as_one_mask<L: TileLayout>(chosen: u64) -> u64 {
    let high = if L::ITEMS > 32 { arch::opaque((chosen >> 32) as u32) } else { 0 };
    u64::from(high) << 32 | u64::from(arch::opaque(chosen as u32))
}

/// Where a warp lines up its items: those of the first side from the front, and those of the second from the back.
struct Stage<T, S> {
    items: Shared<T>,
    source: PhantomData<S>,
}

impl<T: Value, S: Source<Item = (T, bool)>> Stage<T, S> {
    #[inline(always)]
    fn slot(side: usize, rank: u32) -> u32 {
        if side == 0 { rank } else { Span::<Tiling<T, S>>::CAPACITY - 1 - rank }
    }

    /// Puts the chosen items after `earlier` ones of their side, and returns their number.
    ///
    /// # Safety
    /// The items must be present, and fit. The whole warp must call it.
    #[inline(always)]
    unsafe fn append<L: TileLayout>(&self, side: usize, earlier: u32, items: &Batch<T, L>, chosen: u64) -> u32 {
        warp::rank_span::<L>(
            chosen,
            #[inline(always)]
            // SAFETY: the caller's promise; and ranks are distinct.
            |item, rank| unsafe { self.items.write(Self::slot(side, earlier + rank), items.slot(item).assume_init()) },
        )
    }

    /// Takes a warp's share of the partial tile, or of a tile that goes in rounds, and returns the count of each side.
    ///
    /// # Safety
    /// As for [`Source::load`].
    #[inline(always)]
    unsafe fn fill_from<const SIDES: usize>(
        &self,
        source: &S,
        share: Range<usize>,
        context: &mut Context,
    ) -> [usize; SIDES] {
        let mut counts = [0; SIDES];
        partial_tile::for_each_span(
            share,
            #[inline(always)]
            // SAFETY: the caller's promise; and a share is no longer than the stage.
            |span: Span<Short<Round<T, S>>>| unsafe {
                let (items, chosen) = choose(source, span, context);
                for side in 0..SIDES {
                    counts[side] += self.append(side, counts[side] as u32, &items, chosen[side]) as usize;
                }
            },
        );
        counts
    }
}

#[inline(always)]
unsafe fn run<T: Value, S: Source<Item = (T, bool)>, const SIDES: usize>(
    Work { source, range, launch }: Work<S>,
    sinks: [&impl Sink<T>; SIDES],
) {
    arch::launch_bounds::<Tiling<T, S>>();
    let mut context = context(Tile::<[usize; SIDES], Tiling<T, S>>::FREE, Tiling::<T, S>::WARP_BYTES);
    let stage = Stage::<T, S> { items: Shared::at(arch::anchored(context.workspace)), source: PhantomData };
    // SAFETY: the launch is as `grid` asked. Only present items are chosen; their ranks are distinct, within the
    // warp's stage, and written only below the capacities.
    unsafe {
        let Some((tile, span)) = Tile::<[usize; SIDES], Tiling<T, S>>::draw(launch, &range, 1) else { return };
        let (mut items, mut chosen, mut counts) = (Batch::blank(), [0; 2], [0; SIDES]);
        let loops = const { Tiling::<T, S>::LOOPS_OVER_PARTIAL_TILE };
        let share = if const { Tiling::<T, S>::IN_ROUNDS.is_some() } {
            let span = Span::<Tiling<T, S>>::nth(&range, span);
            prefetch_ahead(&source, span, range.end, launch);
            Some(span.origin..span.end())
        } else if loops {
            partial_tile::share::<Tiling<T, S>>(&range, span)
        } else {
            None
        };
        // Each branch publishes for itself. Were they to meet first, ptxas would keep registers for the blank items too.
        let published = if let Some(share) = share {
            counts = stage.fill_from(&source, share, &mut context);
            launch.report(context.faults);
            tile.publish(Some(counts), &Counts)
        } else {
            let span = Span::<Round<T, S>>::nth(&range, span);
            prefetch_ahead(&source, span, range.end, launch);
            (items, chosen) = span.specialise_if(
                loops || span.len == Span::<Tiling<T, S>>::CAPACITY,
                #[inline(always)]
                |span| choose(&source, span, &mut context),
            );
            for side in 0..SIDES {
                chosen[side] = as_one_mask::<Tiling<T, S>>(chosen[side]);
                counts[side] = warp::sum(chosen[side].count_ones()) as usize;
            }
            launch.report(context.faults);
            let published = tile.publish(Some(counts), &Counts);
            for side in 0..SIDES {
                if Tiling::<T, S>::IS_STAGED && counts[side] > 0 {
                    stage.append(side, 0, &items, chosen[side]);
                }
            }
            published
        };
        let finish = |totals: Option<[usize; SIDES]>| {
            for side in 0..SIDES {
                launch.finish_count(side, totals.unwrap_or([0; SIDES])[side]);
            }
        };
        let starts = tile.resolve(published, None, &Counts, finish).unwrap_or([0; SIDES]);

        for side in 0..SIDES {
            let (sink, start) = (sinks[side], starts[side]);
            let fitting = launch.capacities[side].saturating_sub(start).min(counts[side]) as u32;
            if Tiling::<T, S>::IS_STAGED {
                // Lanes are turned so that each round of stores begins on a multiple of 32 items.
                let mut rank = warp::lane().wrapping_sub(start as u32 % WARP_SIZE);
                for _ in 0..(fitting + start as u32 % WARP_SIZE).div_ceil(WARP_SIZE) {
                    if rank < fitting {
                        let _ = sink.put(start + rank as usize, stage.items.read(Stage::<T, S>::slot(side, rank)));
                    }
                    rank = rank.wrapping_add(WARP_SIZE);
                }
            } else {
                warp::rank_span::<Round<T, S>>(
                    chosen[side],
                    #[inline(always)]
                    |item, rank| {
                        if rank < fitting {
                            let _ = sink.put(start + rank as usize, items.slot(item).assume_init());
                        }
                    },
                );
            }
        }
    }
}

/// Puts the items flagged `true` at the front of the first sink and, if there are two, the rest at the front of the
/// second, as far as the launch's capacities allow. It counts them all.
pub struct Compaction<'a, S, K, const SIDES: usize> {
    pub work: Work<'a, S>,
    pub sinks: [&'a K; SIDES],
}

impl<S: Source, K, const SIDES: usize> Compaction<'_, S, K, SIDES> {
    const IS_SPARSE: bool = S::PROFILE.steps && SIDES == 1;
    const IS_OF_TABLE: bool = table_compact::suits::<S>() && SIDES == 1;
}

impl<T: Value, S: Source<Item = (T, bool)>, K: Sink<T>, const SIDES: usize> Kernel for Compaction<'_, S, K, SIDES> {
    #[inline(always)]
    fn grid(&self, gpu: GpuSize) -> Grid {
        let len = self.work.len();
        if const { Self::IS_SPARSE } {
            sparse_compact::grid::<T, S>(len, gpu)
        } else if const { Self::IS_OF_TABLE } {
            table_compact::grid(len)
        } else {
            grid::<T, S, SIDES>(len)
        }
    }

    #[inline(always)]
    unsafe fn run_thread(&self, _: &Launch) {
        let work = self.work.of(self.work.source);
        // SAFETY: the caller's promise.
        unsafe {
            static_if!(if const { Self::IS_SPARSE } {
                sparse_compact::run(work, self.sinks[0])
            } else if const { Self::IS_OF_TABLE } {
                table_compact::run(work, self.sinks[0])
            } else {
                run(work, self.sinks)
            })
        }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, launch: &Launch, cores: &dyn Cores) {
        let (source, sinks, mut counts) = (self.work.source, self.sinks, [0; 2]);
        Chunks::of_source::<S, T>(cores, self.work.range.clone()).in_rounds(
            // SAFETY: the chunk is part of the range.
            &|state: &mut Sorted<T>, chunk| unsafe { launch.report(state.fill::<S, SIDES>(source, chunk)) },
            &mut |state| (state.starts, counts) = (counts, [0, 1].map(|side| counts[side] + state.sides[side].len())),
            &|Sorted { sides, starts }, _| {
                for (side, sink) in sinks.iter().enumerate() {
                    // SAFETY: the positions are below the capacity, and this chunk's.
                    unsafe { put_items(starts[side]..launch.capacities[side], &sides[side], |item| item, *sink) };
                }
            },
        );
        for (side, count) in counts.into_iter().enumerate().take(SIDES) {
            // SAFETY: the launch is valid.
            unsafe { launch.finish_count(side, count) };
        }
    }
}
