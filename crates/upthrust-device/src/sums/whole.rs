//! The exact total of a whole source of integers. It is kept in a type that no sequence can overflow, and integers may be
//! added in any order, so each thread keeps a total of its own until the end.

use core::marker::PhantomData;
use core::ops::Add;

use bytemuck::{Pod, Zeroable};

use super::{Plus, any_order};
use crate::arch;
use crate::fault::{Cause, Fault, Faults};
use crate::kernel::Grid;
use crate::launch::Launch;
use crate::number::{Format, Number};
use crate::plan::{Engine, Kernel, Length, Plan, Reduce, Work, finish_total, kind};
use crate::sealed::Sealed;
use crate::sink::Sink;
use crate::source::{Source, Value};
use crate::tuning::SUBTOTAL_ITEMS;
use crate::warp;

/// How items are added up exactly.
pub trait Summation<Item>: Value {
    /// The sum of up to [`SUBTOTAL_ITEMS`] items, which may be narrower than the total.
    type Subtotal: Copy + Default + Into<Self::Total>;
    /// An integer in two's complement, whose lowest word comes first.
    type Total: Value + Pod + Default + Add<Output = Self::Total>;
    type Output: Value;

    fn add(&self, subtotal: Self::Subtotal, item: Item) -> Self::Subtotal;
    /// The result, if it fits.
    fn narrow(&self, total: Self::Total) -> Option<Self::Output>;
}

/// The sum of integers of type `T`.
#[derive(Clone, Copy)]
struct OfItems<T>(PhantomData<T>);

/// A subtotal, in the fields that suit the items' size. The compiler drops the others.
#[derive(Clone, Copy, Default)]
struct Subtotal {
    /// Of items of up to 16 bits.
    narrow: i32,
    /// Of items of 32 bits, the sum of their high halves and their own sum, wrapped. Together these give the exact sum,
    /// at less cost to a CPU's vectors than widening each item.
    high_halves: i32,
    wrapped: u32,
    /// Of items of 64 bits.
    wide: i128,
}

impl From<Subtotal> for i128 {
    #[inline(always)]
    fn from(Subtotal { narrow, high_halves, wrapped, wide }: Subtotal) -> Self {
        let high = i64::from(high_halves) << 16;
        Self::from(i64::from(narrow) + high + i64::from(wrapped.wrapping_sub(high as u32))) + wide
    }
}

impl<T: Number> Summation<T> for OfItems<T> {
    type Subtotal = Subtotal;
    type Total = i128;
    type Output = T;

    #[inline(always)]
    fn add(&self, mut sum: Subtotal, item: T) -> Subtotal {
        const { assert!(SUBTOTAL_ITEMS * u16::MAX as usize <= i32::MAX as usize) };
        let extended = T::FORMAT.extend(item);
        // Only `wrapped` can wrap, but a check would stop the loop from being vectorised.
        match size_of::<T>() {
            1 | 2 => sum.narrow = sum.narrow.wrapping_add(extended as i32),
            4 => {
                let high = if T::FORMAT.is_signed() { extended as i32 >> 16 } else { (extended as u32 >> 16) as i32 };
                sum.high_halves = sum.high_halves.wrapping_add(high);
                sum.wrapped = sum.wrapped.wrapping_add(extended as u32);
            }
            _ => sum.wide = sum.wide.wrapping_add(T::FORMAT.value_of(extended)),
        }
        sum
    }

    #[inline(always)]
    fn narrow(&self, total: i128) -> Option<T> {
        T::FORMAT.narrow(total)
    }
}

/// A signed integer of 192 bits, which holds any sum of products of 64-bit integers. The lowest word comes first.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Wide192([u64; 3]);

impl Wide192 {
    #[inline(always)]
    fn new(low: u128, high: u64) -> Self {
        Self([low as u64, (low >> 64) as u64, high])
    }

    #[inline(always)]
    fn low(self) -> u128 {
        u128::from(self.0[1]) << 64 | u128::from(self.0[0])
    }
}

impl Add for Wide192 {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let (low, carry) = self.low().overflowing_add(other.low());
        Self::new(low, self.0[2].wrapping_add(other.0[2]).wrapping_add(carry.into()))
    }
}

/// The sum of the products of pairs of integers of some format, whose bits are extended to 64.
#[derive(Clone, Copy)]
struct OfProducts(Format);

impl Summation<(usize, usize)> for OfProducts {
    type Subtotal = Wide192;
    type Total = Wide192;
    type Output = u64;

    #[inline(always)]
    fn add(&self, subtotal: Wide192, (left, right): (usize, usize)) -> Wide192 {
        let product = self.0.value_of(left as u64).wrapping_mul(self.0.value_of(right as u64));
        // Only a product of unsigned integers can set the top bit without being negative.
        subtotal + Wide192::new(product as u128, if self.0.is_signed() { (product >> 127) as u64 } else { 0 })
    }

    #[inline(always)]
    fn narrow(&self, total: Wide192) -> Option<u64> {
        // Half of a signed range is below zero. Moved up by that, a total that fits has no bits beyond the format's.
        let bits = 8 * self.0.bytes() as u32;
        let Wide192([low, middle, high]) = total + Wide192([u64::from(self.0.is_signed()) << (bits - 1), 0, 0]);
        (middle | high == 0 && low >> (bits - 1) <= 1).then_some(total.0[0])
    }
}

/// The sum of a source of numbers, which is zero if there are none.
pub struct Summing<S>(pub S);

impl<S> Sealed for Summing<S> {}

impl<S: Source<Item: Number>> Reduce for Summing<S> {}

impl<S: Source<Item: Number>> Plan for Summing<S> {
    type Item = S::Item;
    type Kind = kind::Total;
    type Input = S;
    const LENGTH: Length = Length::Counted;
    const RUNS_IN_SHARDS: bool = true;

    #[inline(always)]
    fn input(&mut self) -> &mut S {
        &mut self.0
    }

    #[inline(always)]
    unsafe fn run<K: Sink<S::Item>>(&self, engine: &mut impl Engine, work: Work<S>, [sink, _]: [&K; 2]) {
        let launch = work.launch;
        // SAFETY: the caller's promise; and only one thread finishes.
        unsafe {
            if const { S::Item::FORMAT.is_float() } {
                let zero = S::Item::from_bits(0);
                let finish = |total| finish_total(launch, sink, warp::join(Some(zero), total, &Number::wrapping_sum));
                engine.reduce(work, &Plus, finish);
            } else {
                engine.run_kernel(&ExactTotal { work, summation: OfItems(PhantomData), sink }, launch);
            }
        }
    }
}

/// The bits of the sum of the products of pairs of integers, which are of this format and extended to 64 bits. Only the
/// sum need fit the format.
#[inline(always)]
pub fn exact_dot(pairs: impl Source<Item = (usize, usize)>, format: Format) -> impl Reduce<Item = u64> {
    Dot(pairs, format)
}

struct Dot<S>(S, Format);

impl<S> Sealed for Dot<S> {}

impl<S: Source<Item = (usize, usize)>> Reduce for Dot<S> {}

impl<S: Source<Item = (usize, usize)>> Plan for Dot<S> {
    type Item = u64;
    type Kind = kind::Total;
    type Input = S;
    const LENGTH: Length = Length::Counted;
    const RUNS_IN_SHARDS: bool = true;

    #[inline(always)]
    fn input(&mut self) -> &mut S {
        &mut self.0
    }

    #[inline(always)]
    unsafe fn run<K: Sink<u64>>(&self, engine: &mut impl Engine, work: Work<S>, [sink, _]: [&K; 2]) {
        let launch = work.launch;
        // SAFETY: the caller's promise.
        unsafe { engine.run_kernel(&ExactTotal { work, summation: OfProducts(self.1), sink }, launch) }
    }
}

struct ExactTotal<'a, S, A, K> {
    work: Work<'a, S>,
    summation: A,
    sink: &'a K,
}

impl<S: Source, A: Summation<S::Item>, K: Sink<A::Output>> ExactTotal<'_, S, A, K> {
    /// # Safety
    /// Only one thread may call it, once the faults of all items have been reported.
    #[inline(always)]
    unsafe fn finish(&self, total: A::Total) {
        let launch = self.work.launch;
        // SAFETY: the caller's promise; and a plan that counts its items has a status.
        unsafe {
            let total = self.summation.narrow(total);
            finish_total(launch, self.sink, total);
            if total.is_none() {
                // A total that lacks a bad item means nothing, so it must not hide that item's fault.
                arch::thread_fence();
                if arch::load_relaxed(&raw const (*launch.status).fault) == 0 {
                    launch.report(Faults(Fault::new(Cause::Overflow, 0).pack()));
                }
            }
        }
    }
}

impl<S: Source, A: Summation<S::Item>, K: Sink<A::Output>> Kernel for ExactTotal<'_, S, A, K> {
    fn grid(&self) -> Grid {
        any_order::grid::<S, A::Total>(self.work.range.len())
    }

    #[inline(always)]
    unsafe fn run_thread(&self, _: &Launch) {
        // SAFETY: the caller's promise, and a reduction finishes once.
        unsafe {
            any_order::run(
                self.work.of(self.work.source),
                #[inline(always)]
                |subtotal, item| self.summation.add(subtotal, item),
                #[inline(always)]
                |total| self.finish(total),
            );
        }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, launch: &Launch, cores: &dyn crate::plan::Cores) {
        let (source, chunks) = (self.work.source, self.work.chunks(crate::tuning::CPU_CHUNK));
        // One chunk is likely to be in the cache already.
        let horizon = if chunks.len() > 1 { self.work.range.end } else { 0 };
        let totals = crate::plan::map_on(cores, chunks.len(), |number| {
            let mut total = A::Total::default();
            for piece in crate::source::pieces(source, chunks[number].clone(), SUBTOTAL_ITEMS, horizon) {
                let mut subtotal = A::Subtotal::default();
                // SAFETY: the piece is part of the range, and the launch is valid.
                unsafe { launch.report(source.walk(piece, |_, item| subtotal = self.summation.add(subtotal, item))) };
                total = total + subtotal.into();
            }
            total
        });
        // SAFETY: it is called once, after every chunk.
        unsafe { self.finish(totals.into_iter().fold(A::Total::default(), Add::add)) };
    }
}
