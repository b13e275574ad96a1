//! Reverses items in place, by swapping each unit of the front half with its twin in the back half.

use crate::arch;
use crate::base::{Divisor, Fault, Item};
use crate::engines::each_index::EachIndex;
use crate::protocol::{Algorithm, Checked, Division, Effect, Launches, Length, Nth, Room, Sink, Source, Terms};
use crate::views::output::SliceMut;

/// The reversal of items that each have some units of type `U`.
pub struct Reversal<'a, U> {
    /// The items, end to end.
    pub units: SliceMut<'a, U>,
    /// The units of one item.
    pub parts: Divisor,
}

impl<U: Item> Effect for Reversal<'_, U> {
    #[inline(always)]
    fn room(&self) -> Result<usize, Fault> {
        Ok(self.units.len())
    }
}

impl<S: Source, U: Item> Algorithm<S> for Reversal<'_, U> {
    type Item = ();
    const TERMS: Terms = Terms::one_kernel(Length::Scattered, Division::Indivisible);

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, _: Checked<S>, _: Room<impl Sink<()>>) {
        let (Self { units, parts }, len) = (self, self.parts.divide(self.units.len()).0);
        // SAFETY: both units are of whole items, one in each half, and no other thread has either.
        unsafe {
            let swap = move |unit: usize| {
                let (item, part) = parts.divide(unit);
                let (front, back) = (units.items.add(unit), units.items.add((len - 1 - item) * parts.get() + part));
                let (first, last) = (arch::read(front), arch::read(back));
                arch::write(front, last);
                arch::write(back, first);
            };
            on.launch(Nth::<0>, EachIndex(len / 2 * parts.get(), swap));
        }
    }
}
