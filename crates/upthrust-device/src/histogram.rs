//! Counts indices. Where the bins are few, each block or CPU task counts in bins of its own, and adds them in at the
//! end.

use core::marker::PhantomData;

use crate::arch;
use crate::block::{self, Shared};
use crate::fault::{Cause, Fault, Faults};
use crate::kernel::prefix::prefetch_span;
use crate::kernel::{Grid, context, specialise, workspace_bytes};
use crate::launch::Launch;
use crate::number::{Combine, Integer, WrappingSum};
use crate::output::SliceMut;
use crate::plan::{Engine, Kernel, Length, Plan, Store, Work, kind};
use crate::sealed::Sealed;
use crate::sink::Sink;
use crate::source::Source;
use crate::tile::{Batch, Layout, Span};
use crate::tuning::{HISTOGRAM_BLOCKS, HISTOGRAM_SPANS_AHEAD, MOST_PRIVATE_BINS, Shape};

/// Adds one to the count at each index. If `IS_STRICT`, one out of range is an error, which a first pass finds before
/// anything is counted, and so is a count that overflows. Otherwise it is passed over, which costs less than a filter,
/// and the counts must have room for all the items.
#[inline(always)]
pub fn histogram<const IS_STRICT: bool, I: Integer>(
    source: impl Source<Item = usize>,
    counts: SliceMut<I>,
) -> impl Store {
    Counting::<_, _, IS_STRICT> { source, counts }
}

struct Counting<'a, S, I, const IS_STRICT: bool> {
    source: S,
    counts: SliceMut<'a, I>,
}

impl<S, I, const IS_STRICT: bool> Sealed for Counting<'_, S, I, IS_STRICT> {}

impl<S: Source<Item = usize>, I: Integer, const IS_STRICT: bool> Store for Counting<'_, S, I, IS_STRICT> {}

impl<S: Source<Item = usize>, I: Integer, const IS_STRICT: bool> Plan for Counting<'_, S, I, IS_STRICT> {
    type Item = ();
    type Kind = kind::Effect;
    type Input = S;
    const LENGTH: Length = Length::Scattered;

    #[inline(always)]
    fn input(&mut self) -> &mut S {
        &mut self.source
    }

    #[inline(always)]
    fn claim_words(&self, _: usize) -> Option<usize> {
        IS_STRICT.then_some(0)
    }

    #[inline(always)]
    unsafe fn claim(&self, engine: &mut impl Engine, work: Work<S>) {
        if const { IS_STRICT } {
            let launch = work.launch;
            let histogram = Histogram { work, counts: &self.counts, is_strict: true, only_looks: true };
            // SAFETY: the caller's promise.
            unsafe { engine.run_kernel(&histogram, launch) }
        }
    }

    #[inline(always)]
    fn own_capacity(&self) -> Option<usize> {
        Some(self.counts.len())
    }

    #[inline(always)]
    unsafe fn run<K: Sink<()>>(&self, engine: &mut impl Engine, work: Work<S>, _: [&K; 2]) {
        let launch = work.launch;
        let histogram = Histogram { work, counts: &self.counts, is_strict: IS_STRICT, only_looks: false };
        // SAFETY: the caller's promise.
        unsafe { engine.run_kernel(&histogram, launch) }
    }
}

struct Histogram<'a, S, I> {
    work: Work<'a, S>,
    counts: &'a SliceMut<'a, I>,
    is_strict: bool,
    /// Whether this is the pass that only looks for a bad index. It has the same grid as the one that counts.
    only_looks: bool,
}

struct Tiling<S>(PhantomData<S>);

impl<S: Source> Layout for Tiling<S> {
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
            faults.sift::<()>(Err(Fault::new(Cause::OutOfRange, position)));
        }
    }

    #[inline(always)]
    fn count_all<L: Layout>(&self, span: Span<L>, batch: &Batch<usize, L>, faults: &mut Faults, add: impl Fn(usize)) {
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
    unsafe fn run_on_cpu(&self, launch: &Launch, cores: &dyn crate::plan::Cores) {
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
