//! Where a warp lines up the heads of its runs, in shared memory, while its tile looks back.

use core::mem::MaybeUninit;
use core::ops::Range;

use super::span::load_runs;
use super::tally::Tally;
use crate::arch;
use crate::base::{Operation, Shape, TileLayout, Total, TotalOf};
use crate::coop::block::Shared;
use crate::coop::{Batch, Span, warp};
use crate::engines::loading::sized_for_gpu;
use crate::engines::partial_tile;
use crate::engines::partial_tile::Short;
use crate::engines::sums::steps;
use crate::engines::sums::steps::{Steps, Wraps};
use crate::protocol::{Context, View};

pub struct Stage<T> {
    /// How far each head lies from the warp's first position.
    offsets: Shared<u16>,
    /// The total from the head before, or from that position, up to each head. One at that position has none.
    totals_before: Shared<MaybeUninit<T>>,
}

impl<T: Copy> Stage<T> {
    pub const fn bytes(shape: Shape) -> usize {
        shape.span() * (size_of::<u16>() + size_of::<T>())
    }

    #[inline(always)]
    pub fn at(address: u32, shape: Shape) -> Self {
        let (address, offset_bytes) = (arch::anchored(address), (shape.span() * size_of::<u16>()) as u32);
        Self { offsets: Shared::at(address), totals_before: Shared::at(address + offset_bytes) }
    }

    /// The offset of a head, and the total before it.
    ///
    /// # Safety
    /// It must have been staged, with a barrier since.
    #[inline(always)]
    pub unsafe fn head(&self, rank: u32) -> (usize, Option<T>) {
        // SAFETY: the caller's promise.
        unsafe {
            let offset = usize::from(self.offsets.read(rank));
            (offset, if offset > 0 { Some(self.totals_before.read(rank).assume_init()) } else { None })
        }
    }

    /// Puts the heads of a scanned span after `earlier` ones, and returns their number. The warp's first position is
    /// `origin`; if the span starts later, the total before its first head is left incomplete.
    ///
    /// # Safety
    /// They must fit, and the whole warp must call it.
    #[inline(always)]
    pub unsafe fn append<L: TileLayout>(
        &self,
        earlier: u32,
        origin: usize,
        span: Span<L>,
        mut scanned: Batch<T, L>,
        heads: u64,
    ) -> u32 {
        warp::shift_span(&mut scanned);
        warp::rank_span::<L>(
            heads,
            #[inline(always)]
            // SAFETY: the caller's promise; and ranks are distinct.
            |item, rank| unsafe {
                self.offsets.write(earlier + rank, ((span.origin - origin) as u32 + span.offset(item)) as u16);
                self.totals_before.write(earlier + rank, scanned.slot(item));
            },
        )
    }

    /// Takes a warp's share of the partial tile, and returns its tally and its wraps. There is no tally if it is empty or has
    /// a fault.
    ///
    /// # Safety
    /// As for [`load_runs`], with a stage for spans of `L`.
    #[inline(always)]
    pub unsafe fn fill_from<V: View<Item = (bool, T)>, L: TileLayout, O: Operation<T>>(
        &self,
        source: &V,
        share: Range<usize>,
        first_position: usize,
        context: &mut Context,
        operation: &O,
    ) -> (Option<Tally<TotalOf<T, O>>>, Wraps) {
        let (origin, mut is_sound, operator) = (share.start, share.start < share.end, sized_for_gpu(operation));
        let (mut earlier, mut open, mut wraps) = (0, MaybeUninit::<T>::zeroed(), Wraps::NONE);
        partial_tile::for_each_span(
            share,
            #[inline(always)]
            // SAFETY: the caller's promise. Each sound span leaves an open total. The first lane completes a staged
            // one after the barrier that follows its write.
            |span: Span<Short<L>>| unsafe {
                let (mut scanned, heads, reach, ends) = load_runs(source, span, first_position, context, operation);
                let Some(ends) = ends.filter(|_| is_sound) else { return is_sound = false };
                let (before, mut own_wraps) = ((span.origin > origin).then(|| open.assume_init()), Wraps::NONE);
                if steps::may_wrap(operation, reach, Short::<L>::SHAPE.span(), before) {
                    own_wraps = Steps::of(operation, (span, &mut scanned, Some(heads)), before).count();
                }
                let count = self.append(earlier, origin, span, scanned, heads);
                arch::sync_warp();
                // The compiler would make a copy of the loop for the first span.
                let goes_on = arch::opaque((span.origin - origin) as u32) > 0;
                if goes_on && count > 0 && warp::lane() == 0 {
                    let own = (ends.first_head > 0).then(|| self.totals_before.read(earlier).assume_init());
                    let whole = own.map_or(open.assume_init(), |own| operator(open.assume_init(), own));
                    self.totals_before.write(earlier, MaybeUninit::new(whole));
                }
                let last = ends.last_total;
                open.write(if goes_on && count == 0 { operator(open.assume_init(), last) } else { last });
                if O::IS_CHECKED {
                    wraps = wraps.then(earlier, own_wraps, count);
                }
                earlier += count;
            },
        );
        // SAFETY: there was a span, and it was sound.
        let total = || Total::new(unsafe { open.assume_init() }, wraps.last);
        (is_sound.then(|| Tally { heads: earlier as usize, total: total() }), wraps)
    }
}
