//! What every launch does before its kernel starts, on every back end: it goes through the plan to find that kernel.

use core::marker::PhantomData;
use core::ops::Range;
use core::ptr;

use crate::arch;
use crate::base::{Fault, Faults};
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{
    Algorithm, Checked, Kernel, Launch, Launches, Length, MAX_COLUMNS, MAX_KERNELS, MAX_SPILLS, Nth, Place, Plan, Role,
    SECOND_OUTPUT_COLUMN, Schedule, Sink, Source, Spill, State, Stop, Target, Work, refuse_impure_body,
};
use crate::views::columns::Columns;

/// In place of a kernel's number, for code that serves them all and reads the number from the launch.
pub const ANY_KERNEL: u32 = u32::MAX;

/// The addresses of a plan's entry points, in the order of their kernels' numbers. `upthrust-build` reads it in the PTX.
#[repr(transparent)]
pub struct EntryTable([*const (); MAX_KERNELS as usize]);

// SAFETY: the addresses are of functions, and no program reads them.
unsafe impl Sync for EntryTable {}

impl EntryTable {
    /// Keeps the entries for which the plan has a kernel. The compiler then makes no code for the rest.
    pub const fn new<A, P: Plan>(_body: &impl Fn(A) -> P, mut entries: [*const (); MAX_KERNELS as usize]) -> Self {
        let mut number = P::KERNELS;
        while number < MAX_KERNELS {
            entries[number as usize] = ptr::null();
            number += 1;
        }
        Self(entries)
    }
}

/// What runs a kernel's body.
pub trait Processor {
    /// Whether the launch is one thread of a grid.
    const RUNS_GRIDS: bool;

    /// Whether this thread does what only one should.
    fn is_leader(&self) -> bool;

    /// # Safety
    /// As for the kernel's bodies.
    unsafe fn run(&self, kernel: impl Kernel, launch: &Launch);
}

/// One thread of a GPU, or of the emulator.
pub struct GpuThread;

impl Processor for GpuThread {
    const RUNS_GRIDS: bool = true;

    #[inline(always)]
    fn is_leader(&self) -> bool {
        arch::thread_idx_x() == 0 && arch::block_idx_x() == 0
    }

    #[inline(always)]
    unsafe fn run(&self, kernel: impl Kernel, launch: &Launch) {
        // SAFETY: the caller's promise.
        unsafe { kernel.run_thread(launch) }
    }
}

#[cfg(not(target_arch = "nvptx64"))]
impl Processor for &dyn Cores {
    const RUNS_GRIDS: bool = false;

    #[inline(always)]
    fn is_leader(&self) -> bool {
        true
    }

    #[inline(always)]
    unsafe fn run(&self, kernel: impl Kernel, launch: &Launch) {
        // SAFETY: the caller's promise.
        unsafe { kernel.run_on_cpu(launch, *self) }
    }
}

/// Runs a plan's stages, with the launch's columns for its result.
#[inline(always)]
pub fn run_stages<Marker, P: Plan<Item: Columns<Marker>>>(plan: P, on: &mut impl Schedule) {
    const {
        assert!(P::KERNELS <= MAX_KERNELS, "this pipeline has too many stages: collect one, and go on in another");
        assert!(P::SPILLS <= MAX_SPILLS, "this pipeline has too many stages: collect one, and go on in another");
        assert!(<P::Item as Columns<Marker>>::COUNT <= MAX_COLUMNS, "a result can have at most twelve columns");
    };
    let &Launch { columns, first, .. } = on.launch();
    // SAFETY: the columns are the job's result in any stage that has this role.
    let outputs = unsafe {
        [
            Target::new(P::Item::sink(&columns, 0, first), Role::Result),
            Target::new(P::Item::sink(&columns, SECOND_OUTPUT_COLUMN, first), Role::Result),
        ]
    };
    // An interpreter keeps whatever it finds out, so there is nothing to return.
    let _ = plan.run(on, outputs);
}

/// Runs one kernel of a plan, or this thread's part of it. No code is made for a kernel other than `KERNEL`.
///
/// # Safety
/// The launch must have been made for this plan and kernel, and its memory and the plan's must be this processor's.
#[inline(always)]
pub unsafe fn run_kernel<const KERNEL: u32, Marker, P: Plan<Item: Columns<Marker>>>(
    processor: impl Processor,
    launch: &Launch,
    plan: impl FnOnce() -> P,
) {
    // SAFETY: the launch is valid.
    unsafe {
        if !launch.upstream.is_null() {
            let inherited = Faults(arch::read(&raw const (*launch.upstream).fault));
            if inherited.0 != 0 {
                if processor.is_leader() {
                    launch.report(inherited);
                }
                return;
            }
        }
    }
    run_stages(plan(), &mut Entry::<_, KERNEL> { processor, launch, spills: 0 });
}

/// Hands out the spills of the stages before the launch's own, and then runs that.
struct Entry<'a, P, const KERNEL: u32> {
    processor: P,
    launch: &'a Launch,
    /// How many spills it has handed out.
    spills: usize,
}

// SAFETY: it is made only for a valid launch, whose spills the earlier stages wrote. `admit` compares the source and
// its output with that launch.
unsafe impl<P: Processor, const KERNEL: u32> Schedule for Entry<'_, P, KERNEL> {
    #[inline(always)]
    fn launch(&self) -> &Launch {
        self.launch
    }

    #[inline(always)]
    fn stage<At: Place, S: Source, A: Algorithm<S>>(
        &mut self,
        source: &S,
        algorithm: &A,
        target: Target<impl Sink<A::Item>>,
    ) -> Result<Spill, Stop> {
        let launch = self.launch;
        if (if KERNEL == ANY_KERNEL { launch.kernel } else { KERNEL }) >= At::KERNEL + A::TERMS.kernels {
            self.spills += 1;
            // SAFETY: the launch is valid.
            return Ok(unsafe { launch.spill(self.spills - 1) });
        }
        // rustc goes through all that a branch mentions, even one that is never taken. Choosing the function in a
        // constant spares it from going through every stage for every kernel of a long plan.
        let run: unsafe fn(&Self, &S, &A, _) = const {
            if KERNEL == ANY_KERNEL || At::KERNEL <= KERNEL && KERNEL < At::KERNEL + A::TERMS.kernels {
                Self::run_own_stage::<At, S, A, _>
            } else {
                |_, _, _, _| ()
            }
        };
        // SAFETY: it is the launch's own stage, unless nothing is run.
        unsafe { run(self, source, algorithm, target) };
        Err(Stop)
    }
}

impl<P: Processor, const KERNEL: u32> Entry<'_, P, KERNEL> {
    /// # Safety
    /// The launch's kernel must be one of this stage's.
    #[inline(always)]
    unsafe fn run_own_stage<At: Place, S: Source, A: Algorithm<S>, K: Sink<A::Item>>(
        &self,
        source: &S,
        algorithm: &A,
        target: Target<K>,
    ) {
        let (launch, length, mut faults) = (self.launch, A::TERMS.length, Faults::default());
        // SAFETY: the launch is valid, and `admit` has compared the source and the target with it.
        unsafe {
            if faults.ok(admit(source, target.role(), length, launch)).is_none() {
                return launch.report(faults);
            }
            let range = positions(source, launch);
            let count = if length == Length::PerRow { source.row_count() } else { range.end - range.start };
            if length != Length::Counted && count > 0 && self.processor.is_leader() {
                launch.set_count(0, count);
            }
            let on = &mut OneKernel::<_, At, KERNEL> { processor: &self.processor, launch, at: PhantomData };
            algorithm.launch(on, Checked::new(Work { source: *source, range, launch }), target.into_room(length));
        }
    }
}

/// Succeeds if the stage's shapes are sound and its output fits.
///
/// Each launch runs the pipeline's body again, and safe code can make that give another plan than the host checked. So
/// this compares everything by which the host sized memory or the grid.
#[inline(always)]
fn admit<S: Source>(source: &S, role: Role, length: Length, launch: &Launch) -> Result<(), Fault> {
    let (shapes, len, capacity) = (role.check(source, length), length.of(source), launch.capacities[0]);
    if matches!(role, Role::Argument(Ok(room)) if room != capacity) {
        refuse_impure_body();
    }
    if launch.extent == Launch::UNREAD {
        // The host knew only a bound on the extent, so the checks that it would have made are made here.
        shapes?;
        let may_be_shorter = !matches!(role, Role::Result) || length == Length::PerPosition && S::PROFILE.is_counted;
        match length {
            Length::Counted | Length::Scattered => {}
            _ if may_be_shorter => Fault::unless_fitting(len, capacity)?,
            _ => Fault::unless_equal(len, capacity)?,
        }
        if source.extent() > launch.end {
            refuse_impure_body();
        }
    } else if shapes.is_err() || source.extent() != launch.extent || length == Length::PerRow && len != capacity {
        refuse_impure_body();
    }
    Ok(())
}

/// The positions that an admitted stage runs. As part of `admit`'s result they would take registers in every thread.
///
/// # Safety
/// The launch must be valid.
#[inline(always)]
unsafe fn positions<S: Source>(source: &S, launch: &Launch) -> Range<usize> {
    let mut end = launch.end.min(source.extent());
    if !launch.limit.is_null() {
        // SAFETY: the caller's promise.
        end = end.min(launch.start.saturating_add(unsafe { arch::read(launch.limit) }));
    }
    launch.start..end
}

/// Goes through an algorithm whose first kernel is at `At`, and runs only the launch's own.
struct OneKernel<'a, P, At, const KERNEL: u32> {
    processor: &'a P,
    launch: &'a Launch,
    at: PhantomData<At>,
}

impl<P: Processor, At: Place, const KERNEL: u32> Launches for OneKernel<'_, P, At, KERNEL> {
    const IS_HOST: bool = false;

    #[inline(always)]
    fn buffer<T>(&mut self, _: usize) -> *mut T {
        ptr::null_mut()
    }

    #[inline(always)]
    fn zeroed<T>(&mut self, _: usize) -> *mut T {
        ptr::null_mut()
    }

    #[inline(always)]
    fn runs_grids(&self) -> bool {
        P::RUNS_GRIDS
    }

    #[inline(always)]
    fn room(&self) -> usize {
        0
    }

    #[inline(always)]
    fn random_seed(&self) -> u64 {
        0
    }

    #[inline(always)]
    fn rounds(&self, _: u32) -> Range<u32> {
        0..1
    }

    #[inline(always)]
    fn begin_writing(&mut self) {}

    #[inline(always)]
    unsafe fn launch_with<const N: u32, T: Copy, K: Kernel>(&mut self, _: Nth<N>, _: T, make: impl FnOnce(T) -> K) {
        const { assert!(size_of::<T>() <= size_of::<State>() && align_of::<T>() <= align_of::<State>()) };
        // As in `Entry::stage`.
        let run: unsafe fn(&P, &Launch, _) = const {
            if KERNEL == ANY_KERNEL || KERNEL == At::KERNEL + N { make_and_run::<P, T, K, _> } else { |_, _, _| () }
        };
        if KERNEL != ANY_KERNEL || self.launch.kernel == At::KERNEL + N {
            // SAFETY: the caller's promise; and the host put a state of this type in the launch of this number.
            unsafe { run(self.processor, self.launch, make) }
        }
    }
}

/// # Safety
/// The launch must be for that kernel, and have a state of type `T`.
#[inline(always)]
unsafe fn make_and_run<P: Processor, T: Copy, K: Kernel, F: FnOnce(T) -> K>(processor: &P, launch: &Launch, make: F) {
    // SAFETY: the caller's promise.
    unsafe { processor.run(make(launch.state.as_ptr().cast::<T>().read()), launch) }
}
