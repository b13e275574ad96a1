//! A user's kernel as a plan, so that it is launched as any pipeline is. Its source has a position for each block.

use core::marker::PhantomData;

use super::block::{Block, OneEach};
use crate::arch;
use crate::census::Census;
use crate::kernel::Grid;
use crate::launch::{Launch, MAX_LEN};
use crate::plan::{Engine, Kernel, Length, Plan, Store, Work, kind};
use crate::sealed::Sealed;
use crate::sink::Sink;
use crate::source::{Source, constant};
use crate::tile::Layout;

/// The most that a kernel's arrays may take. With the largest block's scratch, it is all that sm_75 has.
pub const MOST_SHARED_BYTES: usize = 48 << 10;

/// The element types of a kernel's shared arrays, as a list: `(First, (Second, ()))`.
pub trait Elements {
    /// Notes each of them.
    fn note_types(census: &mut impl Census);
}

impl Elements for () {
    #[inline(always)]
    fn note_types(_: &mut impl Census) {}
}

impl<First, Rest: Elements> Elements for (First, Rest) {
    #[inline(always)]
    fn note_types(census: &mut impl Census) {
        census.note::<First>();
        Rest::note_types(census);
    }
}

/// The plan that calls `body` in each thread, with `shared_bytes` for its arrays.
#[inline(always)]
pub fn plan<E: Elements, const THREADS: usize>(
    _elements: PhantomData<fn() -> E>,
    shared_bytes: usize,
    body: impl Fn(Block<THREADS>) + Send + Sync,
) -> impl Store {
    Custom::<_, _, E, THREADS> { body, shared_bytes: shared_bytes as u32, blocks: constant((), MAX_LEN), _elements }
}

struct Custom<F, S, E, const THREADS: usize> {
    body: F,
    shared_bytes: u32,
    blocks: S,
    _elements: PhantomData<fn() -> E>,
}

impl<F, S, E, const THREADS: usize> Sealed for Custom<F, S, E, THREADS> {}

impl<F: Fn(Block<THREADS>) + Send + Sync, S: Source, E: Elements, const THREADS: usize> Store
    for Custom<F, S, E, THREADS>
{
}

impl<F: Fn(Block<THREADS>) + Send + Sync, S: Source, E: Elements, const THREADS: usize> Plan
    for Custom<F, S, E, THREADS>
{
    type Item = ();
    type Kind = kind::Effect;
    type Input = S;
    const LENGTH: Length = Length::Scattered;

    #[inline(always)]
    fn input(&mut self) -> &mut S {
        &mut self.blocks
    }

    #[inline(always)]
    fn note_own_types(census: &mut impl Census) {
        E::note_types(census);
    }

    #[inline(always)]
    unsafe fn run<Unused: Sink<()>>(&self, engine: &mut impl Engine, work: Work<S>, _: [&Unused; 2]) {
        // SAFETY: the caller's promise. What the body does that is unsafe, its author vouches for.
        unsafe { engine.run_kernel(&OnGrid { plan: self, blocks: work.range.len() }, work.launch) }
    }
}

struct OnGrid<'a, P> {
    plan: &'a P,
    blocks: usize,
}

impl<F: Fn(Block<THREADS>), S, E, const THREADS: usize> Kernel for OnGrid<'_, Custom<F, S, E, THREADS>> {
    /// An empty grid still gets a block, which passes on the faults of the arguments.
    fn grid(&self) -> Grid {
        Grid {
            blocks: self.blocks.max(1),
            threads: OneEach::<THREADS>::SHAPE.threads(),
            shared_bytes: Block::<THREADS>::SCRATCH_BYTES + self.plan.shared_bytes,
            ..Grid::default()
        }
    }

    #[inline(always)]
    unsafe fn run_thread(&self, launch: &Launch) {
        arch::launch_bounds::<OneEach<THREADS>>();
        if self.blocks > 0 {
            (self.plan.body)(Block { launch });
        }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, _: &Launch, _: &dyn crate::plan::Cores) {
        arch::trap("a kernel runs only on a GPU or in the emulator");
    }
}
