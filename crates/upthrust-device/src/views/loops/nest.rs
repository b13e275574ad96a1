//! The arithmetic between a position and the indices of nested loops. It is exact up to the longest sequence.

use core::ops::Range;

use super::inward;
use crate::arch;
use crate::base::{Value, bisect};

/// `K` nested loops. A position that is given or reached must be below their length, which must be countable.
pub trait Nest<const K: usize>: Value {
    /// The indices at position zero.
    const FIRST: [usize; K];

    /// The number of positions, or more than can be counted.
    fn len(&self) -> usize;
    /// The number of values of the outermost index.
    fn outer_len(&self) -> usize;
    /// The positions at which the outermost index is below `index`.
    fn outer_start(&self, index: usize) -> usize;
    /// The positions from these indices on that differ in the last index alone.
    fn left_in_inner_loop(&self, indices: [usize; K]) -> usize;
    fn unrank(&self, position: usize) -> [usize; K];
    /// The indices a few positions later.
    fn advance(&self, indices: [usize; K], steps: u32) -> [usize; K];

    /// Visits some positions with their indices, given those of the first. There must be one.
    #[inline(always)]
    fn walk(
        &self,
        mut indices: [usize; K],
        Range { mut start, end }: Range<usize>,
        mut visit: impl FnMut(usize, [usize; K]),
    ) {
        loop {
            let len = self.left_in_inner_loop(indices).min(end - start);
            for step in 0..len {
                visit(start + step, inward(indices, step));
            }
            start += len;
            if start >= end {
                return;
            }
            indices = self.advance(inward(indices, len - 1), 1);
        }
    }
}

/// Rising indices below a side.
#[derive(Clone, Copy)]
pub struct Triangle(pub usize);

/// Above this, a step of `choose` could overflow on the way to a countable result.
const MOST_CHOSEN: usize = 8;

/// The binomial coefficient, or more than can be counted.
#[inline(always)]
fn choose(n: usize, k: usize) -> usize {
    let (mut ways, mut overflowed) = (1usize, false);
    for chosen in 0..MOST_CHOSEN {
        if chosen < k {
            let (product, overflows) = ways.overflowing_mul(n.saturating_sub(chosen));
            (ways, overflowed) = (product / (chosen + 1), overflowed | overflows);
        }
    }
    if overflowed { usize::MAX } else { ways }
}

/// The greatest `n` below `bound` for which `choose(n, k)` is at most `ways`.
#[inline(always)]
fn most_items(ways: usize, k: usize, bound: usize) -> usize {
    match k {
        1 => ways,
        2 => {
            // The root is only a first guess.
            let mut n = (arch::rough_sqrt(2.0 * ways as f32) + 0.5) as usize;
            while n * (n + 1) / 2 <= ways {
                n += 1;
            }
            while n * (n - 1) / 2 > ways {
                n -= 1;
            }
            n
        }
        _ => {
            bisect(
                k..bound,
                #[inline(always)]
                |n| choose(n, k) <= ways,
            ) - 1
        }
    }
}

/// Up to this side, each step of a binomial coefficient fits in 32 bits, and counting down is as quick as bisecting.
const LONGEST_COUNTED_SIDE: usize = 32;

/// The indices at a position of a small triangle.
#[inline(always)]
fn unrank_by_counting<const K: usize>(side: u32, position: u32) -> [usize; K] {
    let choose = |n: u32, k: usize| {
        let mut ways = 1;
        for chosen in 0..k as u32 {
            ways = ways * n.saturating_sub(chosen) / (chosen + 1);
        }
        ways
    };
    let (mut indices, mut later, mut items_after) = ([0; K], choose(side, K) - 1 - position, side);
    for level in 0..K {
        items_after = if level + 1 == K { later } else { items_after - 1 };
        while choose(items_after, K - level) > later {
            items_after -= 1;
        }
        later -= choose(items_after, K - level);
        indices[level] = (side - 1 - items_after) as usize;
    }
    indices
}

impl<const K: usize> Nest<K> for Triangle {
    const FIRST: [usize; K] = {
        let (mut indices, mut level) = ([0; K], 0);
        while level < K {
            (indices[level], level) = (level, level + 1);
        }
        indices
    };

    #[inline(always)]
    fn len(&self) -> usize {
        const { assert!(K >= 1 && K <= MOST_CHOSEN, "a combination has from 1 to 8 items") };
        choose(self.0, K)
    }

    #[inline(always)]
    fn outer_len(&self) -> usize {
        self.0
    }

    #[inline(always)]
    fn outer_start(&self, index: usize) -> usize {
        choose(self.0, K) - choose(self.0 - index, K)
    }

    #[inline(always)]
    fn left_in_inner_loop(&self, indices: [usize; K]) -> usize {
        self.0 - indices[K - 1]
    }

    /// Counted from the end, positions are written in the combinatorial number system.
    #[inline(always)]
    fn unrank(&self, position: usize) -> [usize; K] {
        if K > 2 && self.0 <= LONGEST_COUNTED_SIDE {
            return unrank_by_counting(self.0 as u32, position as u32);
        }
        let (mut indices, mut later, mut items_after) = ([0; K], choose(self.0, K) - 1 - position, self.0);
        for level in 0..K {
            items_after = most_items(later, K - level, items_after);
            later -= choose(items_after, K - level);
            indices[level] = self.0 - 1 - items_after;
        }
        indices
    }

    #[inline(always)]
    fn advance(&self, mut indices: [usize; K], mut steps: u32) -> [usize; K] {
        while steps as usize >= self.left_in_inner_loop(indices) {
            steps -= self.left_in_inner_loop(indices) as u32;
            let mut last_with_room = 0;
            for level in 1..K - 1 {
                if indices[level] + (K - level) < self.0 {
                    last_with_room = level;
                }
            }
            for level in 0..K {
                if level == last_with_room {
                    indices[level] += 1;
                } else if level > last_with_room {
                    indices[level] = indices[level - 1] + 1;
                }
            }
        }
        inward(indices, steps as usize)
    }
}

/// Any two indices below two sides.
#[derive(Clone, Copy)]
pub struct Rectangle(pub usize, pub usize);

impl Nest<2> for Rectangle {
    const FIRST: [usize; 2] = [0; 2];

    #[inline(always)]
    fn len(&self) -> usize {
        self.0.saturating_mul(self.1)
    }

    #[inline(always)]
    fn outer_len(&self) -> usize {
        self.0
    }

    #[inline(always)]
    fn outer_start(&self, index: usize) -> usize {
        index * self.1
    }

    #[inline(always)]
    fn left_in_inner_loop(&self, [_, right]: [usize; 2]) -> usize {
        self.1 - right
    }

    #[inline(always)]
    fn unrank(&self, position: usize) -> [usize; 2] {
        let left = position / self.1.max(1);
        [left, position - left * self.1]
    }

    #[inline(always)]
    fn advance(&self, [left, right]: [usize; 2], steps: u32) -> [usize; 2] {
        match (right + steps as usize).checked_sub(self.1) {
            None => [left, right + steps as usize],
            Some(beyond) if beyond < self.1 => [left + 1, beyond],
            Some(beyond) => {
                // The side is shorter than the steps here, so a narrow division does.
                let (beyond, side) = (beyond as u32, (self.1 as u32).max(1));
                [left + 1 + (beyond / side) as usize, (beyond % side) as usize]
            }
        }
    }
}
