//! The part that scan and compaction share: from each warp's total to the total of everything before that warp.

use core::marker::PhantomData;
use core::ops::Range;

use super::tuning::{PREFETCH_BYTES, RESOLVING_PERIOD};
use crate::arch;
use crate::base::{TileLayout, WARP_SIZE, join};
use crate::coop::block::Shared;
use crate::coop::{Joining, Span, Tiles, block, warp};
use crate::protocol::{Grid, Launch, Source};

/// Starts a later tile's input on its way to the cache. Memory then stays busy while tiles wait for each other.
#[inline(always)]
pub fn prefetch_ahead<S: Source, L: TileLayout>(source: &S, span: Span<L>, end: usize, launch: &Launch) {
    let distance = launch.prefetch_distance / S::PROFILE.loaded.max(1) as u32;
    prefetch_span::<S, L>(source, span.origin + distance as usize, end);
}

/// Prefetches the span from `first` on, if it is whole by `end`.
#[inline(always)]
pub fn prefetch_span<S: Source, L: TileLayout>(source: &S, first: usize, end: usize) {
    let item_bytes = S::PROFILE.stream;
    if item_bytes == 0 {
        return;
    }
    let step = PREFETCH_BYTES.div_ceil(item_bytes);
    if first + L::SHAPE.span() <= end {
        for round in 0..L::ITEMS.div_ceil(step) {
            source.prefetch(
                first + ((round * WARP_SIZE as usize + warp::lane() as usize) * step).min(L::SHAPE.span() - 1),
            );
        }
    }
}

/// A block's tile in a single-pass scan of totals of type `T`.
pub struct Tile<T, L> {
    tiles: Tiles<T>,
    number: u32,
    is_last: bool,
    layout: PhantomData<L>,
}

/// What a warp knows of its tile before the look-back.
pub struct Published<T> {
    /// The total of the earlier warps of the tile.
    before: Option<T>,
    /// The total of the tile.
    pub own: Option<T>,
}

impl<T: Copy, L: TileLayout> Tile<T, L> {
    const NUMBER: Shared<usize> = Shared::at(0);
    const WARP_TOTALS: Shared<Option<T>> = Shared::at(Self::NUMBER.end(1));
    const PREFIX: Shared<Option<T>> = Shared::at(Self::WARP_TOTALS.end(L::SHAPE.warps));
    /// Where the rest of shared memory starts.
    pub const FREE: u32 = Self::PREFIX.end(1);

    pub fn grid(len: usize, spans_per_warp: usize, bytes_per_warp: u32) -> Grid {
        let grid = Grid::new(L::SHAPE, len, spans_per_warp, Self::FREE + L::SHAPE.warps * bytes_per_warp);
        Grid { scratch_bytes: Tiles::<T>::bytes(grid.blocks), ..grid }
    }

    /// Draws the block's tile and the number of this warp's first span. There is none if the range is shorter than the
    /// host allowed for.
    ///
    /// # Safety
    /// The launch must be as `grid` asked. The whole block must call this, then `publish` and `resolve`, once each.
    #[inline(always)]
    pub unsafe fn draw(launch: &Launch, range: &Range<usize>, spans_per_warp: usize) -> Option<(Self, usize)> {
        // SAFETY: the caller's promise.
        let tiles = unsafe { Tiles::new(launch.scratch) };
        let number = match arch::grid_dim_x() {
            1 => 0,
            // SAFETY: as above.
            _ => unsafe { block::broadcast(Self::NUMBER, || tiles.draw()) },
        };
        let (tile_len, len) = (L::SHAPE.tile() * spans_per_warp, range.end - range.start);
        if number > 0 && number * tile_len >= len {
            return None;
        }
        let span = (number * L::SHAPE.warps as usize + block::warp_index() as usize) * spans_per_warp;
        Some((
            Self { tiles, number: number as u32, is_last: (number + 1) * tile_len >= len, layout: PhantomData },
            span,
        ))
    }

    /// The same tile, for a kernel that is short of registers. After a vote, ptxas keeps its flag in a predicate.
    #[inline(always)]
    pub fn voted(self) -> Self {
        Self { is_last: arch::warp_vote_ballot(self.is_last) != 0, ..self }
    }

    /// Tells later tiles this one's total, given each warp's.
    #[inline(always)]
    pub fn publish(&self, total: Option<T>, joining: &impl Joining<T>) -> Published<T> {
        let operator = &|left, right| joining.join(left, right);
        // SAFETY: the promise of `draw`.
        let (before, own) = unsafe { block::scan_warps::<_, L>(Self::WARP_TOTALS, total, operator) };
        if arch::thread_idx_x() == 0 && self.number > 0 {
            if L::WORKS_IN_PLACE {
                // This releases the loads that the whole block made before the barrier.
                arch::thread_fence();
            }
            match own {
                Some(own) if joining.stands_alone(&own) => self.tiles.publish_running(self.number as usize, Some(own)),
                _ => self.tiles.publish_own(self.number as usize, own),
            }
        }
        Published { before, own }
    }

    /// Whether the tile, once it has published, can do without `resolve`. Later ones then look further back.
    #[inline(always)]
    pub fn may_leave_unresolved(&self) -> bool {
        !self.is_last && !self.number.is_multiple_of(RESOLVING_PERIOD)
    }

    /// The total of `initial` and all before this warp. One thread of the last tile calls `finish` with that of all.
    #[inline(always)]
    pub fn resolve(
        &self,
        published: Published<T>,
        initial: Option<T>,
        joining: &impl Joining<T>,
        finish: impl Fn(Option<T>),
    ) -> Option<T> {
        let operator = &|left, right| joining.join(left, right);
        if block::warp_index() == 0 {
            let prefix = if self.number == 0 { initial } else { self.tiles.look_back(self.number as usize, joining) };
            if L::WORKS_IN_PLACE {
                // Each lane acquires from the tile that it saw. The first then releases all of that to later tiles.
                arch::thread_fence();
                arch::sync_warp();
                arch::thread_fence();
            }
            if warp::lane() == 0 {
                let running = join(prefix, published.own, operator);
                if !self.is_last {
                    self.tiles.publish_running(self.number as usize, running);
                }
                // SAFETY: one thread writes, before the barrier.
                unsafe { Self::PREFIX.write(0, prefix) };
                if self.is_last {
                    finish(running);
                }
            }
        }
        arch::sync_threads();
        // SAFETY: it was written before the barrier.
        join(unsafe { Self::PREFIX.read(0) }, published.before, operator)
    }
}
