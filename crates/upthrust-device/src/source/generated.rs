//! Views that read no memory.

use core::ops::Range;

use super::{Source, Value, View};
use crate::fault::Fault;
use crate::profile::Profile;
use crate::sealed::Sealed;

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
    Positions(len).map(make)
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

#[derive(Clone, Copy)]
struct Positions(usize);

impl Sealed for Positions {}

impl View for Positions {}

impl Source for Positions {
    type Item = usize;
    type Cursor = ();
    const PROFILE: Profile = Profile { loaded: 4, ..Profile::GENERATED }.yielding::<usize>();

    #[inline(always)]
    fn extent(&self) -> usize {
        self.0
    }

    #[inline(always)]
    fn check(&self) -> Result<(), Fault> {
        Fault::unless_countable(self.0)
    }

    #[inline(always)]
    unsafe fn read(&self, position: usize) -> Result<Option<usize>, Fault> {
        Ok(Some(position))
    }
}
