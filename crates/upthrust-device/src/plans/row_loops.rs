//! Nested loops within each row. A row's loops are an expansion of it, whose items are indices among all the items.

use super::expand::by_size;
use crate::protocol::View;
use crate::views::adaptors::Zip;
use crate::views::decorated::Decorated;
use crate::views::expand::segments::Segments;
use crate::views::lookup::{Both, One};
use crate::views::loops::nest::{Nest, Rectangle, Triangle};
use crate::views::loops::pick::picked;
use crate::views::loops::within::{Within, shifted};

/// Each choice of `K` items of a row, at rising positions.
#[inline(always)]
pub fn combinations_within<V: View, const K: usize>(rows: Decorated<V, Segments>) -> impl View<Item = [V::Item; K]> {
    let segments = rows.1;
    let indices = by_size(
        segments,
        |&(start, end)| Nest::<K>::len(&Triangle(end - start)),
        #[inline(always)]
        |(start, end), rank| shifted(Triangle(end - start).unrank(rank), [start; K]),
    );
    let loops_of = move |row| segments.get(row).map(|items| (Triangle(items.len()), [items.start; K]));
    // SAFETY: each segment gives one row of indices. They lie in it, and the check finds an item for each of its positions.
    unsafe { picked(One(rows), move |_: &One<_>| Within::<_, _, K>::new(indices, loops_of)) }
}

/// Each item of a row with each item of the same row of another array.
#[inline(always)]
pub fn product_within<A: View, B: View>(
    left: Decorated<A, Segments>,
    right: Decorated<B, Segments>,
) -> impl View<Item = (A::Item, B::Item)> {
    let nest = |(left, right): ((usize, usize), (usize, usize))| Rectangle(left.1 - left.0, right.1 - right.0);
    let indices = by_size(
        Zip(left.1, right.1),
        move |&rows| nest(rows).len(),
        #[inline(always)]
        move |rows, rank| shifted(nest(rows).unrank(rank), [rows.0.0, rows.1.0]),
    );
    let (of_left, of_right) = (left.1, right.1);
    let loops_of = move |row| {
        let (left, right) = of_left.get(row).zip(of_right.get(row))?;
        Some((Rectangle(left.len(), right.len()), [left.start, right.start]))
    };
    // SAFETY: as in `combinations_within`.
    unsafe { picked(Both(left, right), move |_: &Both<_, _>| Within::<_, _, 2>::new(indices, loops_of)) }
}
