//! The sum of a source of numbers.

use core::marker::PhantomData;

use crate::base::{Number, OfItems, Plus};
use crate::engines::reduce::Reduction;
use crate::engines::sums::exact::ExactSum;
use crate::protocol::{Algorithm, Checked, Division, Launches, Length, Room, Sink, Source, Terms};

/// A sum that is zero if there are no numbers. That of integers is exact.
pub struct Summing;

impl<S: Source<Item: Number>> Algorithm<S> for Summing {
    type Item = S::Item;
    const TERMS: Terms = Terms { can_fail: true, ..Terms::one_kernel(Length::Counted, Division::Shards) };

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<S>, output: Room<impl Sink<S::Item>>) {
        if const { S::Item::FORMAT.is_float() } {
            Reduction { initial: Some(S::Item::from_bits(0)), operation: Plus }.launch(on, input, output);
        } else {
            ExactSum(OfItems(PhantomData)).launch(on, input, output);
        }
    }
}
