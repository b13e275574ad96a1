//! The engines on a GPU. Each has a kernel, and says what grid and memory that kernel needs.

mod compact;
mod head;
mod map;
pub(crate) mod prefix;
mod reduce;
pub(crate) mod remnant;
mod scan;
mod sift;

use crate::arch;
use crate::block;
use crate::expand;
use crate::fault::Faults;
use crate::launch::Launch;
use crate::plan::{Engine, Kernel, Start, TableInput, Work};
use crate::sink::Sink;
use crate::source::{Context, Source, Value, View};
use crate::sums::Operation;
use crate::tile::{Layout, Span};
use crate::tuning::{ENOUGH_BLOCKS, Shape, WIDEST_INLINED_OPERAND};

/// What a launch needs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Grid {
    /// The number of blocks, at least one.
    pub blocks: usize,
    /// The threads of each.
    pub threads: u32,
    /// The shared memory of each.
    pub shared_bytes: u32,
    /// The zeroed memory for [`Launch::scratch`](crate::launch::Launch::scratch).
    pub scratch_bytes: usize,
    /// The value for [`Launch::spans_per_warp`](crate::launch::Launch::spans_per_warp).
    pub spans_per_warp: usize,
}

impl Grid {
    pub(crate) fn new(shape: Shape, len: usize, spans_per_warp: usize, shared_bytes: u32) -> Self {
        let blocks = len.div_ceil(shape.tile() * spans_per_warp).max(1);
        Self { blocks, threads: shape.threads(), shared_bytes, scratch_bytes: 0, spans_per_warp }
    }
}

/// The spans for each warp, up to `most`, that leave enough blocks.
pub(crate) fn spans_per_warp(shape: Shape, len: usize, most: usize) -> usize {
    (len / shape.tile() / ENOUGH_BLOCKS).clamp(1, most)
}

/// Calls `work` from one of two places, so that a full span that the source finds straight gets code of its own.
#[inline(always)]
pub(crate) fn specialise<S: Source, L: Layout, R>(
    source: &S,
    span: Span<L>,
    cursor: &mut S::Cursor,
    work: impl FnOnce(Span<L>, &mut S::Cursor) -> R,
) -> R {
    let capacity = Span::<L>::CAPACITY;
    span.specialise_if(
        span.len == capacity && source.approach(span.origin, capacity, cursor),
        #[inline(always)]
        |span| work(span, cursor),
    )
}

/// The shared memory that a warp needs in order to load from a source.
pub(crate) const fn workspace_bytes<S: Source, L: Layout>() -> u32 {
    if S::PROFILE.searches() { expand::workspace_bytes(L::SHAPE, S::PROFILE.entry) } else { 0 }
}

/// This warp's context, when each warp has `bytes` of shared memory from `start` on.
#[inline(always)]
pub(crate) fn context(start: u32, bytes: u32) -> Context {
    Context { faults: Faults::default(), workspace: start + block::warp_index() * bytes }
}

/// Keeps an operator on wide items out of line. A copy at each of its many uses takes the driver seconds to compile.
#[inline(always)]
pub(crate) fn sized_for_gpu<T: Copy>(operation: &impl Operation<T>) -> impl Fn(T, T) -> T {
    #[inline(never)]
    fn out_of_line<T: Copy>(operation: &impl Operation<T>, left: T, right: T) -> T {
        operation.apply(left, right)
    }
    #[inline(always)]
    move |left, right| {
        if size_of::<T>() > WIDEST_INLINED_OPERAND {
            out_of_line(operation, left, right)
        } else {
            operation.apply(left, right)
        }
    }
}

const fn sifts<S: Source, const SIDES: usize>() -> bool {
    S::PROFILE.steps && SIDES == 1
}

/// The engine of one GPU thread.
pub struct Gpu;

impl Engine for Gpu {
    #[inline(always)]
    fn is_leader(&self) -> bool {
        arch::thread_idx_x() == 0 && arch::block_idx_x() == 0
    }

    #[inline(always)]
    unsafe fn for_each<S: Source>(&mut self, work: Work<S>, sink: &impl Sink<S::Item>) {
        // SAFETY: the caller's promise.
        unsafe { map::run(work, sink) }
    }

    #[inline(always)]
    unsafe fn reduce<S: Source>(
        &mut self,
        work: Work<S>,
        operation: &impl Operation<S::Item>,
        finish: impl Fn(Option<S::Item>),
    ) {
        // SAFETY: the caller's promise.
        unsafe { reduce::run(work, &sized_for_gpu(operation), finish) }
    }

    #[inline(always)]
    unsafe fn scan<S: Source>(
        &mut self,
        work: Work<S>,
        start: Start<S::Item>,
        operation: &impl Operation<S::Item>,
        sink: &impl Sink<S::Item>,
        finish: impl Fn(Option<S::Item>),
    ) {
        // SAFETY: the caller's promise.
        unsafe { scan::run(work, start, operation, sink, finish) }
    }

    #[inline(always)]
    unsafe fn compact<T: Value, S: Source<Item = (T, bool)>, const SIDES: usize>(
        &mut self,
        work: Work<S>,
        sinks: [&impl Sink<T>; SIDES],
    ) {
        // SAFETY: the caller's promise.
        unsafe { if const { sifts::<S, SIDES>() } { sift::run(work, sinks[0]) } else { compact::run(work, sinks) } }
    }

    #[inline(always)]
    unsafe fn run_kernel(&mut self, kernel: &impl Kernel, launch: &Launch) {
        // SAFETY: the caller's promise.
        unsafe { kernel.run_thread(launch) }
    }
}

/// An engine that runs nothing and reads nothing: it finds the grid that [`Gpu`] would need.
#[derive(Default)]
pub struct Measure(pub Grid);

impl Engine for Measure {
    fn is_leader(&self) -> bool {
        false
    }

    unsafe fn for_each<S: Source>(&mut self, work: Work<S>, sink: &impl Sink<S::Item>) {
        self.0 = map::grid(&work, sink);
    }

    unsafe fn reduce<S: Source>(&mut self, work: Work<S>, _: &impl Operation<S::Item>, _: impl Fn(Option<S::Item>)) {
        self.0 = reduce::grid::<S>(work.range.len());
    }

    unsafe fn scan<S: Source>(
        &mut self,
        work: Work<S>,
        _: Start<S::Item>,
        _: &impl Operation<S::Item>,
        sink: &impl Sink<S::Item>,
        _: impl Fn(Option<S::Item>),
    ) {
        self.0 = scan::grid(&work, sink);
    }

    unsafe fn compact<T: Value, S: Source<Item = (T, bool)>, const SIDES: usize>(
        &mut self,
        work: Work<S>,
        _: [&impl Sink<T>; SIDES],
    ) {
        let len = work.range.len();
        self.0 =
            if const { sifts::<S, SIDES>() } { sift::grid::<T, S>(len) } else { compact::grid::<T, S, SIDES>(len) };
    }

    unsafe fn run_kernel(&mut self, kernel: &impl Kernel, _: &Launch) {
        self.0 = kernel.grid();
    }
}

/// The grid of the pass that scans these sizes into a table.
pub fn measure_table<V: View<Item = usize>>(sizes: &V) -> Grid {
    scan::aligned_grid::<TableInput<V>>(sizes.extent())
}
