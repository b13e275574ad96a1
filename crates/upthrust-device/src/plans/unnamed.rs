//! Lets the GPU's copy of a `gpu!` closure return its plan, although nobody has written that plan's type.

use core::marker::PhantomData;

pub use upthrust_macros::gpu_closure;

use crate::protocol::Plan;
use crate::views::columns::Columns;

/// Holds a plan that can be run. A bare `impl Plan` would hide how its items are stored.
pub trait Unnamed {
    /// Whether the items are tuples.
    type Marker;
    /// The plan's own type.
    type Plan: Plan<Item: Columns<Self::Marker>>;

    /// The plan itself.
    fn into_plan(self) -> Self::Plan;
}

impl<P: Plan<Item: Columns<Marker>>, Marker> Unnamed for (P, PhantomData<Marker>) {
    type Marker = Marker;
    type Plan = P;

    #[inline(always)]
    fn into_plan(self) -> P {
        self.0
    }
}

/// Wraps a plan to be returned.
#[inline(always)]
pub fn unnamed<P: Plan<Item: Columns<Marker>>, Marker>(plan: P) -> impl Unnamed {
    (plan, PhantomData)
}
