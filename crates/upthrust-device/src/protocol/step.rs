//! What a stage does to each item. A step can be done as items are read, or on their way to a sink.

use super::{Sink, StepSink};
use crate::base::{Cause, Value};

/// A function of an item and its position, which may drop the item or fail.
pub trait Step<In: Copy>: Value {
    type Out: Value;

    const FALLIBLE: bool;
    const FILTERS: bool;
    /// Whether its result depends on the position.
    const USES_POSITION: bool;
    /// What a plan must accept in order to do this step on the way to its sink.
    const NEEDS: Accepts = if Self::FALLIBLE || Self::FILTERS { Accepts::AnyStep } else { Accepts::Maps };

    fn apply(&self, position: usize, item: In) -> Result<Option<Self::Out>, Cause>;

    /// The sink that does this step first. The step must neither fail nor filter.
    #[inline(always)]
    fn before(self, sink: impl Sink<Self::Out>) -> impl Sink<In> {
        StepSink(self, sink)
    }
}

/// What a plan that writes its own result can do on the way. Each variant includes those before it.
#[derive(Clone, Copy, Debug)]
pub enum Accepts {
    /// Nothing: it writes the members of an item separately, so it needs plain memory.
    Memory,
    /// Any sink. It may put a provisional value before the true one, which a user's closure must not see.
    Sinks,
    /// A step that neither fails nor filters.
    Maps,
    /// Any step.
    AnyStep,
}

/// The step that does nothing.
#[derive(Clone, Copy)]
pub struct Unchanged;

impl<T: Value> Step<T> for Unchanged {
    type Out = T;

    const FALLIBLE: bool = false;
    const FILTERS: bool = false;
    const USES_POSITION: bool = false;
    const NEEDS: Accepts = Accepts::Memory;

    #[inline(always)]
    fn apply(&self, _: usize, item: T) -> Result<Option<T>, Cause> {
        Ok(Some(item))
    }

    #[inline(always)]
    fn before(self, sink: impl Sink<T>) -> impl Sink<T> {
        sink
    }
}

/// One step, and then another.
#[derive(Clone, Copy)]
pub struct Then<F, G>(pub F, pub G);

impl<T: Copy, F: Step<T>, G: Step<F::Out>> Step<T> for Then<F, G> {
    type Out = G::Out;

    const FALLIBLE: bool = F::FALLIBLE || G::FALLIBLE;
    const FILTERS: bool = F::FILTERS || G::FILTERS;
    const USES_POSITION: bool = F::USES_POSITION || G::USES_POSITION;

    #[inline(always)]
    fn apply(&self, position: usize, item: T) -> Result<Option<G::Out>, Cause> {
        match self.0.apply(position, item)? {
            Some(item) => self.1.apply(position, item),
            None => Ok(None),
        }
    }

    #[inline(always)]
    fn before(self, sink: impl Sink<G::Out>) -> impl Sink<T> {
        self.0.before(self.1.before(sink))
    }
}
