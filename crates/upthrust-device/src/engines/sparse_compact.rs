//! The kernel that compacts a source whose positions far outnumber the bytes that it reads, such as all pairs.
//!
//! A warp goes through many spans before its tile looks back, and lines up what it keeps in shared memory. Once that
//! is full it only counts, and goes through those spans again when their place in the output is known.
//!
//! Where nested loops keep little, a warp first scouts several spans at once for whether they keep anything. That
//! leaves the compiler nothing to compute but the filter.

use core::marker::PhantomData;

use super::loading::{context, spans_per_warp, workspace_bytes};
use super::single_pass::Tile;
use super::tuning::SIFT_STAGE_BYTES;
use crate::arch;
use crate::base::{Cause, Fault, Shape, TileLayout, Value, WARP_SIZE};
use crate::coop::block::Shared;
use crate::coop::{Batch, Counts, Span, warp};
use crate::protocol::{Context, GpuSize, Grid, Sink, Source, Work};

struct Tiling<T, S>(PhantomData<(T, S)>);

impl<T, S: Source> TileLayout for Tiling<T, S> {
    const SHAPE: Shape = Shape::sift(S::PROFILE, size_of::<T>());
}

impl<T, S: Source> Tiling<T, S> {
    const WARP_BYTES: u32 = SIFT_STAGE_BYTES + workspace_bytes::<S, Self>();
    const SCOUTED_SPANS: u32 = (Scouting::<T, S>::ITEMS / Self::ITEMS) as u32;
}

struct Scouting<T, S>(PhantomData<(T, S)>);

impl<T, S: Source> TileLayout for Scouting<T, S> {
    const SHAPE: Shape = Tiling::<T, S>::SHAPE.scouting(S::PROFILE);
}

pub fn grid<T, S: Source>(len: usize, gpu: GpuSize) -> Grid {
    let spans = spans_per_warp(gpu, Scouting::<T, S>::SHAPE, len, S::PROFILE.rows.spans_to_sift);
    Tile::<[usize; 1], Scouting<T, S>>::grid(len, spans, Tiling::<T, S>::WARP_BYTES)
}

/// A bit for each item that is present and flagged.
#[inline(always)]
fn chosen_of<T: Copy, L: TileLayout>(span: Span<L>, batch: &Batch<(T, bool), L>) -> u32 {
    let mut chosen = 0;
    for item in 0..L::ITEMS {
        chosen |= u32::from(matches!(batch.get(span, item), Some((_, true)))) << item;
    }
    // Otherwise each item's test would be held in a predicate register, of which there are only seven.
    arch::opaque(chosen)
}

/// A warp's way through its positions.
struct Sieve<'a, S: Source> {
    source: &'a S,
    cursor: S::Cursor,
    context: Context,
    end: usize,
    /// The items kept so far.
    count: u32,
}

impl<T: Value, S: Source<Item = (T, bool)>> Sieve<'_, S> {
    /// A bit for each of the next spans that may keep something.
    ///
    /// # Safety
    /// As for `Source::load`.
    #[inline(always)]
    unsafe fn scout(&mut self, origin: usize) -> u32 {
        let (span, items) = (Span::<Scouting<T, S>>::nth(&(origin..self.end), 0), Tiling::<T, S>::ITEMS);
        let capacity = Span::<Scouting<T, S>>::CAPACITY;
        if span.len < capacity || !self.source.approach(origin, capacity, &mut self.cursor) {
            return !0;
        }
        let (span, mut wanted) = (span.assume_full(), 0);
        // SAFETY: the caller's promise.
        let chosen = chosen_of(span, &unsafe { self.source.load(span, &mut self.cursor, &mut self.context) });
        if arch::warp_vote_ballot(chosen != 0) != 0 {
            for part in 0..Tiling::<T, S>::SCOUTED_SPANS as usize {
                let of_part = (chosen >> (part * items)) & (!0 >> (32 - items));
                wanted |= u32::from(arch::warp_vote_ballot(of_part != 0) != 0) << part;
            }
        }
        wanted
    }

    /// Counts what a span keeps. If the warp has then kept no more than `most`, `place` gets each item and its rank.
    ///
    /// # Safety
    /// As for `Source::load`.
    #[inline(always)]
    unsafe fn take(&mut self, origin: usize, most: u32, place: impl Fn(u32, T)) {
        let (span, earlier) = (Span::<Tiling<T, S>>::nth(&(origin..self.end), 0), self.count);
        // SAFETY: the caller's promise.
        let batch = unsafe { self.source.load(span, &mut self.cursor, &mut self.context) };
        let chosen = chosen_of(span, &batch);
        self.count += warp::sum(chosen.count_ones());
        if earlier < self.count && self.count <= most {
            warp::rank_span::<Tiling<T, S>>(
                chosen.into(),
                #[inline(always)]
                // SAFETY: a chosen item is present.
                |item, rank| place(earlier + rank, unsafe { batch.slot(item).assume_init() }.0),
            );
        }
    }
}

#[inline(always)]
pub unsafe fn run<T: Value, S: Source<Item = (T, bool)>>(Work { source, range, launch }: Work<S>, sink: &impl Sink<T>) {
    arch::launch_bounds::<Tiling<T, S>>();
    let mut context = context(Tile::<[usize; 1], Scouting<T, S>>::FREE, Tiling::<T, S>::WARP_BYTES);
    let (stage, stage_len) = (Shared::<T>::at(context.workspace), SIFT_STAGE_BYTES / size_of::<T>().max(1) as u32);
    context.workspace += SIFT_STAGE_BYTES;
    let (rounds, parts) = (launch.spans_per_warp, Tiling::<T, S>::SCOUTED_SPANS);
    let (round_len, span_len) = (Scouting::<T, S>::SHAPE.span(), Tiling::<T, S>::SHAPE.span());
    // SAFETY: the launch is as `grid` asked, and the spans are within the range. Ranks are distinct, and are written
    // only within the stage and below the capacity.
    unsafe {
        let Some((tile, first)) = Tile::<[usize; 1], Scouting<T, S>>::draw(launch, &range, rounds) else { return };
        // The shuffle tells ptxas that the lanes agree.
        let mut origin = range.start + arch::warp_shuffle_idx(first, 0) * round_len;
        let end = range.end.min(origin + rounds * round_len);
        let mut sieve = Sieve { source: &source, cursor: S::Cursor::default(), context, end, count: 0 };
        let (mut staged, mut staged_until, mut busy_spans) = (0, origin, 0);
        while origin < end {
            let mut wanted: u32 = (1 << parts) - 1;
            if const { Tiling::<T, S>::SCOUTED_SPANS > 1 } && busy_spans <= parts / 2 {
                wanted &= sieve.scout(origin);
            }
            busy_spans = 0;
            while wanted != 0 {
                let (origin, earlier) = (origin + wanted.trailing_zeros() as usize * span_len, sieve.count);
                sieve.take(origin, stage_len, |rank, item| stage.write(rank, item));
                if sieve.count <= stage_len {
                    (staged, staged_until) = (sieve.count, origin + span_len);
                }
                (wanted, busy_spans) = (wanted & (wanted - 1), busy_spans + u32::from(earlier < sieve.count));
            }
            origin += round_len;
        }
        let finish = |total: Option<[usize; 1]>| launch.finish_count(0, total.unwrap_or([0])[0]);
        let published = tile.publish(Some([sieve.count as usize]), &Counts);
        // Tiles that keep something take far longer, and the rest should not hold their places while they wait.
        if (published.own.is_none_or(|[count]| count == 0) || launch.capacities[0] == 0) && tile.may_leave_unresolved()
        {
            return launch.report(sieve.context.faults);
        }
        let [start] = tile.resolve(published, None, &Counts, finish).unwrap_or([0]);

        let fitting = launch.capacities[0].saturating_sub(start).min(sieve.count as usize) as u32;
        let mut rank = warp::lane();
        while rank < staged.min(fitting) {
            let _ = sink.put(start + rank as usize, stage.read(rank));
            rank += WARP_SIZE;
        }
        (sieve.cursor, sieve.count, origin) = (S::Cursor::default(), staged, staged_until);
        while sieve.count < fitting && origin < end {
            sieve.take(
                origin,
                u32::MAX,
                #[inline(always)]
                |rank, item| {
                    if rank < fitting {
                        let _ = sink.put(start + rank as usize, item);
                    }
                },
            );
            origin += span_len;
        }
        if sieve.count < fitting {
            // An impure filter kept less this time, which leaves a gap that nobody may read.
            sieve.context.faults.ok::<()>(Err(Fault::new(Cause::Invalid, staged_until)));
        }
        launch.report(sieve.context.faults);
    }
}
