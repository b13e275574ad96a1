//! The engines that every back end supplies, and that plans run on.

use core::ops::Range;

use crate::kernel::Grid;
use crate::launch::Launch;
use crate::sink::Sink;
use crate::source::{Source, Value};
use crate::sums::Operation;

/// The few ways in which a back end can consume a range of a source. Faults and counts go to the launch's status.
///
/// # Safety
/// For each method, the source must be ready to read throughout the range, the sinks must have room as the method
/// says, and the launch must be valid on the processor that runs it.
#[allow(clippy::missing_safety_doc)]
pub trait Engine {
    /// Whether its kernels run as grids of threads.
    const RUNS_GRIDS: bool = true;

    /// Whether this thread does what only one should.
    fn is_leader(&self) -> bool;

    /// Puts each item at its position.
    unsafe fn for_each<S: Source>(&mut self, work: Work<S>, sink: &impl Sink<S::Item>);

    /// Calls `finish` once, with the total of the items. It does not check for overflow.
    unsafe fn reduce<S: Source>(
        &mut self,
        work: Work<S>,
        operation: &impl Operation<S::Item>,
        finish: impl Fn(Option<S::Item>),
    );

    /// Puts each running total at its position, and calls `finish` once, with the last. The source must not filter.
    unsafe fn scan<S: Source>(
        &mut self,
        work: Work<S>,
        start: Start<S::Item>,
        operation: &impl Operation<S::Item>,
        sink: &impl Sink<S::Item>,
        finish: impl Fn(Option<S::Item>),
    );

    /// Puts the items flagged `true` at the front of the first sink and, if there are two, the rest at the front of
    /// the second, as far as the launch's capacities allow. It counts them all.
    unsafe fn compact<T: Value, S: Source<Item = (T, bool)>, const SIDES: usize>(
        &mut self,
        work: Work<S>,
        sinks: [&impl Sink<T>; SIDES],
    );

    /// Runs a kernel that fits none of the shapes above.
    unsafe fn run_kernel(&mut self, kernel: &impl Kernel, launch: &Launch);
}

/// An algorithm with a body of its own for the GPU, and one for the CPU.
///
/// # Safety
/// The bodies need what an [`Engine`]'s methods do. On a GPU, the launch must be as `grid` asks.
#[allow(clippy::missing_safety_doc)]
pub trait Kernel {
    /// What a GPU's launch needs. It must read no items.
    fn grid(&self) -> Grid;

    /// One GPU thread's part.
    unsafe fn run_thread(&self, launch: &Launch);

    /// All of the work.
    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, launch: &Launch, cores: &dyn Cores);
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
pub fn map_on<T: Send + Sync>(cores: &dyn Cores, tasks: usize, task: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let results = Vec::from_iter((0..tasks).map(|_| std::sync::OnceLock::new()));
    cores.for_each(tasks, &|number| _ = results[number].set(task(number)));
    results.into_iter().filter_map(std::sync::OnceLock::into_inner).collect()
}

/// What an engine is asked to go through.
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

    /// The range in parts of a fixed length, so that float sums do not depend on the number of threads.
    #[cfg(not(target_arch = "nvptx64"))]
    pub(crate) fn chunks(&self, len: usize) -> Vec<Range<usize>> {
        // A range of trillions gets longer parts, to keep the list short.
        let len = len.max(self.range.len() >> 16);
        self.range.clone().step_by(len).map(|start| start..self.range.end.min(start + len)).collect()
    }
}

/// How a scan begins.
#[derive(Clone, Copy)]
pub enum Start<T> {
    /// Each total includes its own item, and this value if there is one.
    Inclusive(Option<T>),
    /// Each total is of this value and the items before its own.
    Exclusive(T),
}

impl<T> Start<T> {
    /// The value before the first item.
    #[inline(always)]
    pub fn initial(self) -> Option<T> {
        match self {
            Self::Inclusive(initial) => initial,
            Self::Exclusive(initial) => Some(initial),
        }
    }
}
