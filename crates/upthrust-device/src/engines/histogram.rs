//! Counts indices. Where the bins are few, each block or CPU task counts in bins of its own, and adds them in at the
//! end.

use core::marker::PhantomData;

use super::loading::{context, specialise, workspace_bytes};
use super::single_pass::prefetch_span;
use super::tuning::{HISTOGRAM_BLOCKS, HISTOGRAM_SPANS_AHEAD, MOST_PRIVATE_BINS};
use crate::arch;
use crate::base::{Cause, Combine, Fault, Faults, Integer, Shape, TileLayout, WrappingSum};
use crate::coop::block::Shared;
use crate::coop::{Batch, Span, block};
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{
    Algorithm, Checked, Division, Effect, Grid, Kernel, Launch, Launches, Length, Nth, Room, Sink, Source, Terms, Work,
};
use crate::views::output::SliceMut;

/// Adds one to the count at each index. If `IS_STRICT`, one out of range is an error, which a first pass finds before
/// anything is counted, and so is a count that overflows. Otherwise it is passed over, which costs less than a filter,
/// and the counts must have room for all the items.
pub struct Counting<'a, I, const IS_STRICT: bool>(pub SliceMut<'a, I>);

impl<I: Integer, const IS_STRICT: bool> Effect for Counting<'_, I, IS_STRICT> {
    #[inline(always)]
    fn room(&self) -> Result<usize, Fault> {
        Ok(self.0.len())
    }
}

impl<S: Source<Item = usize>, I: Integer, const IS_STRICT: bool> Algorithm<S> for Counting<'_, I, IS_STRICT> {
    type Item = ();
    const TERMS: Terms = Terms { kernels: 2, length: Length::Scattered, division: Division::Shards, can_fail: true };

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<S>, _: Room<impl Sink<()>>) {
        let pass = |only_looks| Histogram { work: input.work(), counts: &self.0, is_strict: IS_STRICT, only_looks };
        // SAFETY: the source is checked, and the kernel tests each bin.
        unsafe {
            if const { IS_STRICT } {
                on.launch(Nth::<0>, pass(true));
                on.begin_writing();
            }
            on.launch(Nth::<1>, pass(false));
        }
    }
}

struct Histogram<'a, S, I> {
    work: Work<'a, S>,
    counts: &'a SliceMut<'a, I>,
    is_strict: bool,
    /// Whether this is the pass that only looks for a bad index.
    only_looks: bool,
}

struct Tiling<S>(PhantomData<S>);

impl<S: Source> TileLayout for Tiling<S> {
    const SHAPE: Shape = Shape::histogram(S::PROFILE);
}

const PRIVATE: Shared<u32> = Shared::at(0);

impl<S: Source<Item = usize>, I: Integer> Histogram<'_, S, I> {
    #[inline(always)]
    fn private_bins(&self) -> u32 {
        if self.counts.len() <= MOST_PRIVATE_BINS && !self.only_looks { self.counts.len() as u32 } else { 0 }
    }

    /// Passes a bin to `add`, if it is in range.
    #[inline(always)]
    fn count(&self, position: usize, bin: usize, faults: &mut Faults, add: impl FnOnce(usize)) {
        if bin < self.counts.len() {
            add(bin);
        } else if self.is_strict {
            faults.ok::<()>(Err(Fault::new(Cause::OutOfRange, position)));
        }
    }

    #[inline(always)]
    fn count_all<L: TileLayout>(
        &self,
        span: Span<L>,
        batch: &Batch<usize, L>,
        faults: &mut Faults,
        add: impl Fn(usize),
    ) {
        for item in 0..L::ITEMS {
            if let Some(bin) = batch.get(span, item) {
                self.count(span.position(item), bin, faults, &add);
            }
        }
    }

    /// # Safety
    /// The bin must be in range.
    #[inline(always)]
    unsafe fn add(&self, bin: usize, count: u64) {
        if self.only_looks {
            return;
        }
        // SAFETY: the caller's promise; the counts are used only atomically; and the launch is valid.
        unsafe {
            let (address, amount) = (self.counts.items.add(bin), I::from_bits(count));
            if !self.is_strict {
                return arch::atomic_combine(address, amount, Combine::of::<WrappingSum, I>());
            }
            // A count only rises, so in any order it overflows just if one of its additions does.
            let old = I::FORMAT.value_of(I::FORMAT.extend(arch::atomic_fetch_add_any(address, amount)));
            if I::FORMAT.narrow::<I>(old + i128::from(count)).is_none() {
                self.work.launch.report(Faults(Fault::new(Cause::Overflow, bin).pack()));
            }
        }
    }
}

impl<S: Source<Item = usize>, I: Integer> Kernel for Histogram<'_, S, I> {
    fn grid(&self) -> Grid {
        let (shape, len) = (Tiling::<S>::SHAPE, self.work.range.len());
        // A block's own counts have 32 bits.
        let spans = len.div_ceil(shape.tile() * HISTOGRAM_BLOCKS).clamp(1, u32::MAX as usize / shape.tile());
        Grid::new(shape, len, spans, PRIVATE.end(self.private_bins()) + shape.warps * workspace_bytes::<S, Tiling<S>>())
    }

    #[inline(always)]
    unsafe fn run_thread(&self, launch: &Launch) {
        arch::launch_bounds::<Tiling<S>>();
        let (Work { source, range, .. }, shape, bins) = (&self.work, Tiling::<S>::SHAPE, self.private_bins());
        let (mut context, mut cursor) =
            (context(PRIVATE.end(bins), workspace_bytes::<S, Tiling<S>>()), S::Cursor::default());
        let warp = arch::block_idx_x() as usize * shape.warps as usize + block::warp_index() as usize;
        let own_bins =
            || (0..bins.div_ceil(shape.threads())).map(|round| round * shape.threads() + arch::thread_idx_x());
        // SAFETY: the launch is as `grid` asked, the bins are in range, and barriers part the three uses of them.
        unsafe {
            own_bins().filter(|&bin| bin < bins).for_each(|bin| PRIVATE.write(bin, 0));
            arch::sync_threads();
            for number in warp * launch.spans_per_warp..(warp + 1) * launch.spans_per_warp {
                let span = Span::<Tiling<S>>::nth(range, number);
                prefetch_span::<S, Tiling<S>>(source, span.origin + HISTOGRAM_SPANS_AHEAD * shape.span(), range.end);
                specialise(
                    source,
                    span,
                    &mut cursor,
                    #[inline(always)]
                    |span, cursor| {
                        let batch = source.load(span, cursor, &mut context);
                        if bins > 0 {
                            self.count_all(span, &batch, &mut context.faults, |bin| {
                                _ = arch::add_shared(PRIVATE.address(bin as u32), 1)
                            });
                        } else {
                            self.count_all(span, &batch, &mut context.faults, |bin| self.add(bin, 1));
                        }
                    },
                );
            }
            arch::sync_threads();
            for bin in own_bins().filter(|&bin| bin < bins && PRIVATE.read(bin) > 0) {
                self.add(bin as usize, PRIVATE.read(bin).into());
            }
            launch.report(context.faults);
        }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, launch: &Launch, cores: &dyn Cores) {
        let chunks = self.work.chunks(16 * MOST_PRIVATE_BINS);
        // SAFETY: the chunks are parts of the range, and the bins are in range.
        cores.for_each(chunks.len(), &|number| unsafe {
            let mut private = vec![0; self.private_bins() as usize];
            let mut refused = Faults::default();
            let faults = self.work.source.walk(chunks[number].clone(), |position, bin| {
                self.count(position, bin, &mut refused, |bin| match private.get_mut(bin) {
                    Some(count) => *count += 1,
                    None => self.add(bin, 1),
                });
            });
            launch.report(faults.and(refused));
            private
                .into_iter()
                .enumerate()
                .filter(|&(_, count)| count > 0)
                .for_each(|(bin, count)| self.add(bin, count));
        });
    }
}
