//! Views that read no memory.

use core::ops::Range;

use super::steps::Stages;
use crate::base::{Fault, Sealed, Value};
use crate::protocol::{Profile, Source, View, flat_positions, inputs};

/// The view whose item at each position below `len` is `make(position)`.
///
/// ```
/// use upthrust::prelude::*;
///
/// #[pipeline]
/// fn squares(len: usize) -> impl View<Item = usize> {
///     tabulate(len, |n| n * n)
/// }
///
/// // With no slice among its arguments, a pipeline takes the device first.
/// assert_eq!(squares(&upthrust::Device::cpu(), 4).collect()?.to_vec()?, [0, 1, 4, 9]);
/// # Ok::<(), upthrust::Error>(())
/// ```
#[inline(always)]
pub fn tabulate<T: Value>(len: usize, make: impl Fn(usize) -> T + Value) -> impl View<Item = T> {
    Positions::<4>(len).map(make)
}

/// The numbers of a range: `counting(2..5)` is 2, 3, 4.
#[inline(always)]
pub fn counting(Range { start, end }: Range<usize>) -> impl View<Item = usize> {
    tabulate(end.saturating_sub(start), move |position| start + position)
}

/// One value, `len` times: `constant(7, 3)` is 7, 7, 7.
#[inline(always)]
pub fn constant<T: Value>(value: T, len: usize) -> impl View<Item = T> {
    tabulate(len, move |_| value)
}

/// The numbers below a length. What is made from each is taken to need `REGISTER_BYTES` of a thread's registers.
#[derive(Clone, Copy)]
pub struct Positions<const REGISTER_BYTES: usize>(pub usize);

impl<const BYTES: usize> Sealed for Positions<BYTES> {}
impl<const BYTES: usize> View for Positions<BYTES> {}

impl<const BYTES: usize> Source for Positions<BYTES> {
    type Item = usize;
    type Cursor = ();

    const PROFILE: Profile = Profile { loaded: BYTES, ..Profile::GENERATED }.yielding::<usize>();

    inputs!(; |this| Fault::unless_countable(this.0));
    flat_positions!();

    #[inline(always)]
    fn extent(&self) -> usize {
        self.0
    }

    #[inline(always)]
    fn prefetch(&self, _: usize) {}

    #[inline(always)]
    unsafe fn read(&self, position: usize) -> Result<Option<usize>, Fault> {
        Ok(Some(position))
    }
}
