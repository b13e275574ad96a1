//! Picks the few items of each row that have the least keys.

use super::tuning::SHORTEST_PICKED_ROW;
use crate::base::{SortKey, Value, static_if};
use crate::engines::pick::{Entry, MOST_PICKS, Picking, Pieces, by_thread};
use crate::protocol::{Accepts, Algorithm, Checked, Division, Fusing, Launches, Length, Nth, Room, Sink, Terms, View};

/// Whether [`LeastOfRows`] is possible, and quicker than a sort, for that many rows with that many items between them.
#[inline(always)]
pub fn suits_picking<K: SortKey>(rows: usize, items: usize, k: usize) -> bool {
    let fits = K::BITS <= u64::BITS && (1..=MOST_PICKS).contains(&k) && items <= u32::MAX as usize;
    let has_threads = K::BITS <= u32::BITS && by_thread::suits::<u64>(k);
    fits && rows > 0 && rows.saturating_mul(k.max(SHORTEST_PICKED_ROW[usize::from(!has_threads)])) <= items
}

/// Gives `k` results for each row of a view, if it [suits](suits_picking) that, and otherwise none. As far as a row has items,
/// they are of those with the least keys, in order. A tie goes to the earlier.
#[derive(Clone, Copy)]
pub struct LeastOfRows<G, F> {
    /// How many rows the view has.
    pub rows: usize,
    /// How many results each has.
    pub k: usize,
    /// It gives an item's key.
    pub key: G,
    /// It makes a result from an item's place in its row, and that item.
    pub finish: F,
}

impl<G: Value, F: Value> LeastOfRows<G, F> {
    /// A key's rank must fit above the position in an entry of type `E`.
    #[inline(always)]
    fn launch_with<E: Entry, V: View, K: SortKey, U: Value>(
        self,
        on: &mut impl Launches,
        input: Checked<V>,
        sink: impl Sink<U>,
    ) where
        G: Fn(&V::Item) -> K,
        F: Fn(u32, V::Item) -> U,
    {
        let (Self { k, key, finish, .. }, source) = (self, input.work().source);
        let (rows, items, rank) = (source.row_count(), source.extent(), move |item: &V::Item| key(item).rank());
        let is_suited = suits_picking::<K>(rows, items, k) && input.most_items() == items;
        let mut pieces = Pieces::<E>::new(on, if is_suited { items } else { 0 }, rows, k);
        let launches = if is_suited { 1 + u32::from(pieces.are_next) } else { 0 };
        let picking = |pieces| Picking { work: input.work(), pieces, rank, finish, sink: &sink };
        // SAFETY: the view is checked and suits the kernels. The pieces come before the long rows, if there are any, and the
        // sink has room for the launch's capacity.
        unsafe {
            if const { by_thread::suits::<E>(1) } && on.when(is_suited && pieces.has_short_rows()) {
                pieces.are_next = false;
                on.launch_with(Nth::<1>, pieces, |pieces| by_thread::ShortRows(picking(pieces)));
            }
            for number in on.rounds(launches) {
                pieces.are_next = number + 1 < launches;
                on.launch_with(Nth::<0>, pieces, picking);
            }
        }
    }
}

impl<V: View, K: SortKey, U: Value, G, F> Algorithm<V> for LeastOfRows<G, F>
where
    G: Fn(&V::Item) -> K + Value,
    F: Fn(u32, V::Item) -> U + Value,
{
    type Item = U;
    const TERMS: Terms = Terms {
        kernels: if K::BITS <= u32::BITS { 2 } else { 1 },
        ..Terms::one_kernel(Length::Counted, Division::Indivisible)
    };

    #[inline(always)]
    fn most_counted(&self) -> Option<usize> {
        Some(self.rows.saturating_mul(self.k))
    }

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<V>, output: Room<impl Sink<U>>) {
        let sink = output.sink_for(Length::Counted);
        static_if!(if const { K::BITS <= u32::BITS } {
            self.launch_with::<u64, V, K, U>(on, input, sink);
        } else if const { K::BITS <= u64::BITS } {
            self.launch_with::<u128, V, K, U>(on, input, sink);
        })
    }
}

impl<V: View, G: Value, F: Value> Fusing<V> for LeastOfRows<G, F>
where
    Self: Algorithm<V>,
{
    /// A later stage's closure must not see the padding.
    const ACCEPTS: Accepts = Accepts::Sinks;
}
