//! Finds where the few least keys of each row are.

use super::tuning::SHORTEST_PICKED_ROW;
use crate::base::SortKey;
use crate::engines::pick::{Entry, MOST_PICKS, Picking, Pieces};
use crate::protocol::{Accepts, Algorithm, Checked, Division, Fusing, Launches, Length, Nth, Room, Sink, Terms, View};

/// Gives `k` numbers for each row of a view of keys. As far as the row has keys, they are the positions of its least, in
/// order. A tie goes to the earlier.
#[derive(Clone, Copy)]
pub struct LeastOfRows {
    rows: usize,
    k: usize,
    are_within_rows: bool,
}

impl LeastOfRows {
    /// Whether it is possible, and quicker than a sort, for that many rows with that many keys between them.
    #[inline(always)]
    pub fn suits<K: SortKey>(rows: usize, keys: usize, k: usize) -> bool {
        let fits = K::BITS <= u64::BITS && (1..=MOST_PICKS).contains(&k) && keys <= u32::MAX as usize;
        fits && rows > 0 && rows.saturating_mul(k.max(SHORTEST_PICKED_ROW)) <= keys
    }

    /// One for a view of that many rows, which it [`suits`](Self::suits). Otherwise it gives nothing. Positions are counted
    /// from the start of their row, or else of the view.
    #[inline(always)]
    pub fn new(rows: usize, k: usize, are_within_rows: bool) -> Self {
        Self { rows, k, are_within_rows }
    }

    /// A rank must fit above the position in an entry of type `E`.
    #[inline(always)]
    fn launch_with<E: Entry, V: View<Item: SortKey>>(
        self,
        on: &mut impl Launches,
        input: Checked<V>,
        sink: impl Sink<u32>,
    ) {
        let (Self { k, are_within_rows, .. }, source) = (self, input.work().source);
        let (rows, keys) = (source.row_count(), source.extent());
        let is_suited = Self::suits::<V::Item>(rows, keys, k) && input.most_items() == keys;
        let pieces = Pieces::<E>::new(on, if is_suited { keys } else { 0 }, rows, k);
        let launches = if is_suited { 1 + u32::from(pieces.are_next) } else { 0 };
        for number in on.rounds(launches) {
            let mut pieces = pieces;
            pieces.are_next = number + 1 < launches;
            // SAFETY: the view is checked and suits the kernel. The pieces come first, if there are any, and the sink has
            // room for the launch's capacity.
            unsafe {
                on.launch_with(Nth::<0>, pieces, |pieces| Picking {
                    work: input.work(),
                    pieces,
                    are_within_rows,
                    sink: &sink,
                });
            }
        }
    }
}

impl<V: View<Item: SortKey>> Algorithm<V> for LeastOfRows {
    type Item = u32;
    const TERMS: Terms = Terms::one_kernel(Length::Counted, Division::Indivisible);

    #[inline(always)]
    fn most_counted(&self) -> Option<usize> {
        Some(self.rows.saturating_mul(self.k))
    }

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<V>, output: Room<impl Sink<u32>>) {
        let sink = output.sink_for(Length::Counted);
        if const { V::Item::BITS <= u32::BITS } {
            self.launch_with::<u64, V>(on, input, sink);
        } else if const { V::Item::BITS <= u64::BITS } {
            self.launch_with::<u128, V>(on, input, sink);
        }
    }
}

impl<V: View<Item: SortKey>> Fusing<V> for LeastOfRows {
    const ACCEPTS: Accepts = Accepts::Maps;
}
