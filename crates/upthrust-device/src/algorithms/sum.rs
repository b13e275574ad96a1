//! The sum of a source of numbers.

use core::marker::PhantomData;

use crate::base::{Number, OfItems, Plus, static_if};
use crate::engines::reduce::Reduction;
use crate::engines::sums::exact::ExactSum;
use crate::protocol::{Algorithm, Checked, Division, Launches, Length, Room, Sink, Source, Terms};
use crate::views::stage::Stepping;
use crate::views::steps::Mapping;

/// A sum that is zero if there are no numbers. That of integers is exact.
pub struct Summing;

impl<S: Source<Item: Number>> Algorithm<S> for Summing {
    type Item = S::Item;
    const TERMS: Terms = Terms { can_fail: true, ..Terms::one_kernel(Length::Counted, Division::Shards) };

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<S>, output: Room<impl Sink<S::Item>>) {
        static_if!(if const { S::Item::FORMAT.is_float() } {
            Accumulating { initial: Some(Number::from_bits(0)) }.launch(on, input, output);
        } else {
            ExactSum(OfItems(PhantomData)).launch(on, input, output);
        })
    }
}

/// The sum of floats, or the wrapping sum of integers, taken in their accumulator.
pub struct Accumulating<T> {
    /// What comes before the first number.
    pub initial: Option<T>,
}

impl<T: Number, S: Source<Item = T>> Algorithm<S> for Accumulating<T> {
    type Item = T;
    const TERMS: Terms = <Reduction<T, Plus> as Algorithm<S>>::TERMS;

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<S>, output: Room<impl Sink<T>>) {
        // A source with a map is tuned as if it had a user's closure, so only halves are given one.
        static_if!(if const { T::FORMAT.is_half() } {
            let (input, output) =
                (input.through(Stepping(Mapping(T::to_accumulator))), output.after(Mapping(T::from_accumulator)));
            Reduction { initial: self.initial.map(T::to_accumulator), operation: Plus }.launch(on, input, output);
        } else {
            Reduction { initial: self.initial, operation: Plus }.launch(on, input, output);
        })
    }
}
