//! What a kernel must do: say what grid it needs, and run on either kind of processor.

use core::ops::Range;

use super::Launch;
use crate::base::Shape;

/// The work of one launch, with a body for the GPU and one for the CPU. Faults and counts go to the launch's status.
///
/// # Safety
/// For the bodies, the kernel's sources must be prepared and checked, its sinks must have room, and the launch must be
/// valid on the processor that runs it. On a GPU, the launch must be as `grid` asks.
#[allow(clippy::missing_safety_doc)]
pub trait Kernel {
    /// What a GPU's launch needs. It must read no items.
    fn grid(&self, gpu: GpuSize) -> Grid;

    /// One GPU thread's part.
    unsafe fn run_thread(&self, launch: &Launch);

    /// All of the work.
    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, launch: &Launch, cores: &dyn Cores);
}

impl<K: Kernel> Kernel for &K {
    #[inline(always)]
    fn grid(&self, gpu: GpuSize) -> Grid {
        K::grid(self, gpu)
    }

    #[inline(always)]
    unsafe fn run_thread(&self, launch: &Launch) {
        // SAFETY: the caller's promise.
        unsafe { K::run_thread(self, launch) }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, launch: &Launch, cores: &dyn Cores) {
        // SAFETY: the caller's promise.
        unsafe { K::run_on_cpu(self, launch, cores) }
    }
}

/// A kernel that does nothing if a closure, which may read what earlier launches wrote, says that it is not needed.
pub struct Unless<F, K>(pub F, pub K);

impl<F: Fn() -> bool, K: Kernel> Kernel for Unless<F, K> {
    #[inline(always)]
    fn grid(&self, gpu: GpuSize) -> Grid {
        self.1.grid(gpu)
    }

    #[inline(always)]
    unsafe fn run_thread(&self, launch: &Launch) {
        if !self.0() {
            // SAFETY: the caller's promise.
            unsafe { self.1.run_thread(launch) }
        }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, launch: &Launch, cores: &dyn Cores) {
        if !self.0() {
            // SAFETY: the caller's promise.
            unsafe { self.1.run_on_cpu(launch, cores) }
        }
    }
}

/// The CPU's threads.
pub trait Cores: Sync {
    /// How many there are. Results must not depend on it.
    fn count(&self) -> usize;

    /// Calls `task` with each number below `tasks`, in parallel.
    fn for_each(&self, tasks: usize, task: &(dyn Fn(usize) + Sync));
}

/// The result of `task` for each number below `tasks`, found in parallel.
#[cfg(not(target_arch = "nvptx64"))]
pub fn map_on<T: Send + Sync>(cores: &dyn Cores, tasks: usize, task: &(dyn Fn(usize) -> T + Sync)) -> Vec<T> {
    let results = Vec::from_iter((0..tasks).map(|_| std::sync::OnceLock::new()));
    cores.for_each(tasks, &|number| _ = results[number].set(task(number)));
    results.into_iter().filter_map(std::sync::OnceLock::into_inner).collect()
}

/// What a kernel is asked to go through.
pub struct Work<'a, S> {
    /// The items.
    pub source: S,
    /// Their positions.
    pub range: Range<usize>,
    /// The launch that this is part of.
    pub launch: &'a Launch,
}

impl<'a, S> Work<'a, S> {
    #[inline(always)]
    pub(crate) fn of<Other>(&self, source: Other) -> Work<'a, Other> {
        Work { source, range: self.range.clone(), launch: self.launch }
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.range.end - self.range.start
    }

    /// The range in parts of a fixed length, so that float sums do not depend on the number of threads.
    #[cfg(not(target_arch = "nvptx64"))]
    pub(crate) fn chunks(&self, len: usize) -> Vec<Range<usize>> {
        // A range of trillions gets longer parts, to keep the list short.
        blocks(self.range.clone(), len.max(self.range.len() >> 16)).collect()
    }
}

/// A range in parts of `len` positions, of which the last may be shorter.
#[cfg(not(target_arch = "nvptx64"))]
pub(crate) fn blocks(range: Range<usize>, len: usize) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(len).map(move |start| start..range.end.min(start.saturating_add(len)))
}

/// How much work a GPU has under way at once. Limits on blocks follow it, unless they decide the order in which floats are
/// added, which is the same on every GPU.
#[derive(Clone, Copy, Debug)]
pub struct GpuSize {
    /// The threads that its multiprocessors hold between them.
    pub resident_threads: usize,
}

impl GpuSize {
    /// The GPU for which the limits were chosen.
    pub const H100: Self = Self { resident_threads: 132 * 2048 };

    /// A number of blocks or warps that is to this GPU what `on_h100` is to that one.
    pub(crate) fn scale(self, on_h100: usize) -> usize {
        (on_h100 * self.resident_threads / Self::H100.resident_threads).max(2)
    }
}

/// What a launch needs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Grid {
    /// The number of blocks, at least one.
    pub blocks: usize,
    /// The threads of each.
    pub threads: u32,
    /// The shared memory of each.
    pub shared_bytes: u32,
    /// The zeroed memory for [`Launch::scratch`](Launch::scratch).
    pub scratch_bytes: usize,
    /// The value for [`Launch::spans_per_warp`](Launch::spans_per_warp).
    pub spans_per_warp: usize,
}

impl Grid {
    pub(crate) fn new(shape: Shape, len: usize, spans_per_warp: usize, shared_bytes: u32) -> Self {
        let blocks = len.div_ceil(shape.tile() * spans_per_warp).max(1);
        Self { blocks, threads: shape.threads(), shared_bytes, scratch_bytes: 0, spans_per_warp }
    }
}
