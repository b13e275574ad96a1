//! A user's kernel as a plan, so that it is launched as any pipeline is. Its source has a position for each block.

use core::marker::PhantomData;

use super::block::{Block, OneEach};
use crate::arch;
use crate::base::{Fault, MAX_LEN, TileLayout};
use crate::plans::endings::effect;
use crate::plans::kinds::Store;
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{
    Algorithm, Census, Checked, Division, Effect, GpuSize, Grid, Kernel, Launch, Launches, Length, Nth, Room, Sink,
    Source, Terms,
};
use crate::views::generated::constant;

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
    effect(constant((), MAX_LEN), Custom::<_, E, THREADS> { body, shared_bytes: shared_bytes as u32, _elements })
}

struct Custom<F, E, const THREADS: usize> {
    body: F,
    shared_bytes: u32,
    _elements: PhantomData<fn() -> E>,
}

impl<F, E: Elements, const THREADS: usize> Effect for Custom<F, E, THREADS> {
    #[inline(always)]
    fn room(&self) -> Result<usize, Fault> {
        Ok(0)
    }

    fn note_types(census: &mut impl Census) {
        E::note_types(census);
    }
}

impl<F: Fn(Block<THREADS>) + Send + Sync, S: Source, E, const THREADS: usize> Algorithm<S> for Custom<F, E, THREADS> {
    type Item = ();
    const TERMS: Terms = Terms::one_kernel(Length::Scattered, Division::Indivisible);

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, blocks: Checked<S>, _: Room<impl Sink<()>>) {
        // SAFETY: what the body does that is unsafe, its author vouches for.
        unsafe { on.launch(Nth::<0>, OnGrid { plan: self, blocks: blocks.most_items() }) }
    }
}

struct OnGrid<'a, P> {
    plan: &'a P,
    blocks: usize,
}

impl<F: Fn(Block<THREADS>), E, const THREADS: usize> Kernel for OnGrid<'_, Custom<F, E, THREADS>> {
    /// An empty grid still gets a block, which passes on the faults of the arguments.
    fn grid(&self, _: GpuSize) -> Grid {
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
    unsafe fn run_on_cpu(&self, _: &Launch, _: &dyn Cores) {
        arch::trap("a kernel runs only on a GPU or in the emulator");
    }
}
