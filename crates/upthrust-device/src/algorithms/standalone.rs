//! The algorithm that is just one kernel, which holds its own inputs and outputs.

use crate::base::Fault;
use crate::protocol::{Algorithm, Checked, Division, Effect, Kernel, Launches, Length, Nth, Room, Sink, Source, Terms};

/// A kernel, and what is wrong with the shapes of its arguments. It does not run if anything is.
pub struct Standalone<K> {
    kernel: K,
    shapes: Result<(), Fault>,
}

impl<K> Standalone<K> {
    /// # Safety
    /// The kernel's bodies must be sound to run on the pipeline's arguments, unless the shapes are at fault.
    #[inline(always)]
    pub unsafe fn new(shapes: Result<(), Fault>, kernel: K) -> Self {
        Self { kernel, shapes }
    }
}

impl<K> Effect for Standalone<K> {
    #[inline(always)]
    fn room(&self) -> Result<usize, Fault> {
        self.shapes.map(|()| 0)
    }
}

impl<S: Source, K: Kernel + Send + Sync> Algorithm<S> for Standalone<K> {
    type Item = ();
    const TERMS: Terms = Terms::one_kernel(Length::Scattered, Division::Indivisible);

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, _: Checked<S>, _: Room<impl Sink<()>>) {
        // SAFETY: the promise of `new`; and a stage runs only if its room is sound.
        unsafe { on.launch(Nth::<0>, &self.kernel) }
    }
}
