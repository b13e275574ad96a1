//! The three kinds of arithmetic for which the kernels of runs, rows and columns are built.

use core::marker::PhantomData;

use upthrust::internal::{CheckedSum, Combine, Least, Operation, Plus};
use upthrust::prelude::*;

/// How a kernel applies a `Combine`: to numbers that it has first brought into a form of its own.
pub trait Arithmetic: 'static {
    type Number: Number;

    /// The operator on that form, for totals that will each be combined with `origin`.
    fn operation(combine: Combine, origin: Total<Self>) -> impl Operation<Total<Self>> + Copy + Send;

    #[inline(always)]
    fn enter(_: Combine, number: Self::Number) -> Total<Self> {
        number.to_accumulator()
    }

    #[inline(always)]
    fn leave(_: Combine, total: Total<Self>) -> Self::Number {
        Number::from_accumulator(total)
    }
}

type Total<A> = <<A as Arithmetic>::Number as Number>::Accumulator;

/// Sums of floats, and wrapping sums. A kernel that also found extremes would take the driver much longer to compile.
pub struct Adding<T>(PhantomData<T>);

impl<T: Number> Arithmetic for Adding<T> {
    type Number = T;

    #[inline(always)]
    fn operation(_: Combine, _: T::Accumulator) -> impl Operation<T::Accumulator> + Copy + Send {
        Plus
    }
}

/// The checked sums of any integers of this size.
pub struct Checking<T>(PhantomData<T>);

impl<T: Number<Accumulator = T> + Default> Arithmetic for Checking<T> {
    type Number = T;

    #[inline(always)]
    fn operation(combine: Combine, origin: T) -> impl Operation<T> + Copy + Send {
        CheckedSum::new(combine.format(), origin)
    }
}

/// The extremes of any numbers of this size.
pub struct Ranking<T>(PhantomData<T>);

impl<T: Number<Accumulator = T> + Ord> Arithmetic for Ranking<T> {
    type Number = T;

    #[inline(always)]
    fn enter(combine: Combine, number: T) -> T {
        combine.rank(number)
    }

    #[inline(always)]
    fn operation(_: Combine, _: T) -> impl Operation<T> + Copy + Send {
        Least
    }

    #[inline(always)]
    fn leave(combine: Combine, total: T) -> T {
        combine.unrank(total)
    }
}
