//! The exact total of a whole source of integers. It is kept in a type that no sequence can overflow, and integers may
//! be added in any order, so each thread keeps a total of its own until the end.

#[cfg(not(target_arch = "nvptx64"))]
use core::ops::Add;

use super::any_order;
use crate::arch;
#[cfg(not(target_arch = "nvptx64"))]
use crate::base::SUBTOTAL_ITEMS;
use crate::base::{Cause, Fault, Faults, Summation};
#[cfg(not(target_arch = "nvptx64"))]
use crate::engines::cpu::pieces::pieces;
use crate::engines::reduce::finish_total;
#[cfg(not(target_arch = "nvptx64"))]
use crate::engines::tuning::CPU_CHUNK;
use crate::protocol::{
    Algorithm, Checked, Division, GpuSize, Grid, Kernel, Launch, Launches, Length, Nth, Room, Sink, Source, Terms, Work,
};
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::{Cores, map_on};

/// The total of a source under a `Summation`.
pub struct ExactSum<A>(pub A);

impl<S: Source, A: Summation<S::Item>> Algorithm<S> for ExactSum<A> {
    type Item = A::Output;
    const TERMS: Terms = Terms { can_fail: true, ..Terms::one_kernel(Length::Counted, Division::Shards) };

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<S>, output: Room<impl Sink<A::Output>>) {
        let kernel = ExactTotal { work: input.work(), summation: self.0, sink: output.sink_for(Length::Counted) };
        // SAFETY: the source is checked, and the sink has room for the launch's capacity.
        unsafe { on.launch(Nth::<0>, kernel) }
    }
}

struct ExactTotal<'a, S, A, K> {
    work: Work<'a, S>,
    summation: A,
    sink: K,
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
            finish_total(launch, &self.sink, total);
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
    #[inline(always)]
    fn grid(&self, _: GpuSize) -> Grid {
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
    unsafe fn run_on_cpu(&self, launch: &Launch, cores: &dyn Cores) {
        let (source, chunks) = (self.work.source, self.work.chunks(CPU_CHUNK));
        // One chunk is likely to be in the cache already.
        let horizon = if chunks.len() > 1 { self.work.range.end } else { 0 };
        let totals = map_on(cores, chunks.len(), &|number| {
            let mut total = A::Total::default();
            for piece in pieces(source, chunks[number].clone(), SUBTOTAL_ITEMS, horizon) {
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
