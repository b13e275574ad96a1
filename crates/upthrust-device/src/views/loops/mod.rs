//! Nested loops as views: pairs, combinations and cartesian products, of whole views and within rows.
//!
//! No candidate is stored. A position is turned into the loops' indices once, and later positions step from there.

pub mod nest;
pub mod pick;
pub mod within;

use core::ops::Range;

use self::nest::{Nest, Rectangle, Triangle};
use self::pick::picked;

use super::lookup::{Both, One};
use crate::base::{Fault, Faults, Sealed, TileLayout};
use crate::coop::{Batch, Span};
use crate::protocol::{Context, Profile, RowTuning, Source, View, inputs};

#[inline(always)]
pub fn combinations<V: View, const K: usize>(view: V) -> impl View<Item = [V::Item; K]> {
    // SAFETY: the indices of a triangle are below its side.
    unsafe { picked(One(view), |picker: &One<V>| Indices::<_, K>(Triangle(picker.0.extent()))) }
}

#[inline(always)]
pub fn cartesian_product<A: View, B: View>(left: A, right: B) -> impl View<Item = (A::Item, B::Item)> {
    let indices = |Both(left, right): &Both<A, B>| Indices(Rectangle(left.extent(), right.extent()));
    // SAFETY: the indices of a rectangle are below its sides.
    unsafe { picked(Both(left, right), indices) }
}

/// The indices of `K` nested loops, in their order.
#[derive(Clone, Copy)]
struct Indices<N, const K: usize>(N);

/// A position, and its indices.
type Cursor<const K: usize> = Option<(usize, [usize; K])>;

impl<N: Nest<K>, const K: usize> Indices<N, K> {
    #[inline(always)]
    fn seek(&self, position: usize, cursor: &mut Cursor<K>) -> [usize; K] {
        let indices = match *cursor {
            Some((at, indices)) if at == position => indices,
            Some((at, indices)) if position - at < self.0.left_in_inner_loop(indices) => inward(indices, position - at),
            _ => self.0.unrank(position),
        };
        *cursor = Some((position, indices));
        indices
    }
}

/// Steps on within the innermost loop.
#[inline(always)]
pub fn inward<const K: usize>(mut indices: [usize; K], steps: usize) -> [usize; K] {
    indices[K - 1] += steps;
    indices
}

impl<N, const K: usize> Sealed for Indices<N, K> {}

impl<N: Nest<K>, const K: usize> View for Indices<N, K> {}

impl<N: Nest<K>, const K: usize> Source for Indices<N, K> {
    type Item = [usize; K];
    type Cursor = Cursor<K>;
    const PROFILE: Profile = Profile {
        steps: true,
        nests: true,
        has_rows: true,
        is_two_loops: K == 2,
        rows: RowTuning::LOOPS,
        ..Profile::GENERATED
    }
    .yielding::<[usize; K]>();

    #[inline(always)]
    fn extent(&self) -> usize {
        self.0.len()
    }

    inputs!(; |this| Fault::unless_countable(this.0.len()));

    #[inline(always)]
    fn spans_per_warp(&self) -> usize {
        Self::PROFILE.rows.spans_per_warp
    }

    #[inline(always)]
    fn prefetch(&self, _: usize) {}

    #[inline(always)]
    fn prefetch_row(&self, _: usize) {}

    #[inline(always)]
    fn row_count(&self) -> usize {
        self.0.outer_len()
    }

    #[inline(always)]
    unsafe fn row_start(&self, row: usize) -> usize {
        self.0.outer_start(row)
    }

    #[inline(always)]
    fn approach(&self, origin: usize, len: u32, cursor: &mut Cursor<K>) -> bool {
        self.0.left_in_inner_loop(self.seek(origin, cursor)) >= len as usize
    }

    #[inline(always)]
    unsafe fn read(&self, position: usize) -> Result<Option<[usize; K]>, Fault> {
        Ok(Some(self.0.unrank(position)))
    }

    #[inline(always)]
    unsafe fn walk(&self, range: Range<usize>, visit: impl FnMut(usize, [usize; K])) -> Faults {
        if range.start < range.end {
            self.0.walk(self.0.unrank(range.start), range, visit);
        }
        Faults::default()
    }

    #[inline(always)]
    unsafe fn load<L: TileLayout>(
        &self,
        span: Span<L>,
        cursor: &mut Cursor<K>,
        _: &mut Context,
    ) -> Batch<[usize; K], L> {
        let mut batch = Batch::for_span(span);
        if const { L::HOLDS_ROWS } {
            let mut indices = [self.0.left_in_inner_loop([0; K]) - 1 - span.position(0); K];
            indices[0] = span.origin;
            batch.set(0, indices);
        } else if span.known_full && self.approach(span.origin, span.len, cursor) {
            let first = inward(self.seek(span.origin, cursor), span.offset(0) as usize);
            for item in 0..L::ITEMS {
                batch.set(item, inward(first, Span::<L>::distance(item)));
            }
        } else if span.len > 0 {
            let mut indices = self.seek(span.origin, cursor);
            for item in 0..L::ITEMS {
                if span.covers(item) {
                    let steps = span.offset(item) - if item == 0 { 0 } else { span.offset(item - 1) };
                    indices = self.0.advance(indices, steps);
                    batch.set(item, indices);
                }
            }
        }
        batch
    }
}
