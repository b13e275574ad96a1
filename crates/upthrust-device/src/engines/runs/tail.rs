//! What a stretch of runs hands on to the next.

use core::mem::MaybeUninit;

use crate::coop::{Joining, fold_few};

/// The total of a stretch from its last cut on.
#[derive(Clone, Copy)]
pub struct Tail<T> {
    /// One if it has a cut. A `bool` here would be shuffled through local memory.
    is_cut: u32,
    pub total: T,
}

impl<T> Tail<T> {
    #[inline(always)]
    pub fn new(is_cut: bool, total: T) -> Self {
        Self { is_cut: is_cut.into(), total }
    }
}

/// Joins tails, with an operator on their totals.
pub struct Tails<F>(pub F);

impl<T: Copy, F: Fn(T, T) -> T> Joining<Tail<T>> for Tails<F> {
    #[inline(always)]
    fn join(&self, left: Tail<T>, right: Tail<T>) -> Tail<T> {
        if self.stands_alone(&right) { right } else { Tail { total: self.0(left.total, right.total), ..left } }
    }

    #[inline(always)]
    fn stands_alone(&self, tail: &Tail<T>) -> bool {
        tail.is_cut != 0
    }

    #[inline(always)]
    unsafe fn fold(&self, total: Tail<T>, value: MaybeUninit<Tail<T>>, wanted: u32) -> Tail<T> {
        // SAFETY: the caller's promise.
        unsafe { fold_few(total, value, wanted, |left, right| self.join(left, right)) }
    }
}
