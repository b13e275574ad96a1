//! A warp's scan of a span that is cut into runs. A bit for each item says whether it is the head of one.

use core::mem::MaybeUninit;

use crate::arch;
use crate::base::{Operation, TileLayout, WARP_SIZE};
use crate::coop::warp::LAST_LANE;
use crate::coop::{Batch, Span, warp};
use crate::engines::loading::sized_for_gpu;
use crate::engines::sums::steps;
use crate::protocol::{Context, View};

/// What a span's scan leaves for its neighbours.
pub struct Ends<T> {
    /// The offset of the first head, or the span's capacity. The items before it go on from an earlier span.
    pub first_head: u32,
    /// The total from the last head on.
    pub last_total: T,
}

/// From each lane's total since its last head, the warp's since its own, as far as this lane. The second result is zero if there
/// is no head that far. The lanes that have items must be the first.
#[inline(always)]
pub fn scan_lanes<T: Copy>(
    mut through: T,
    (has_items, has_head): (bool, bool),
    operator: impl Fn(T, T) -> T,
) -> (T, u32) {
    let cut_so_far = arch::warp_vote_ballot(has_head) << (LAST_LANE - warp::lane());
    let reach = cut_so_far.leading_zeros().min(warp::lane());
    for step in 0..WARP_SIZE.ilog2() {
        let earlier = arch::warp_shuffle_up(through, 1 << step);
        if has_items && reach >= 1 << step {
            through = operator(earlier, through);
        }
    }
    (through, cut_so_far)
}

/// Replaces each item with the total since the last head, or since the span's start.
///
/// # Safety
/// As for [`warp::scan_span`]. Only covered items may be heads.
#[inline(always)]
pub unsafe fn scan_runs<T: Copy, L: TileLayout>(
    span: Span<L>,
    batch: &mut Batch<T, L>,
    heads: u64,
    operator: &impl Fn(T, T) -> T,
) -> Ends<T> {
    let combine = |left: MaybeUninit<T>, right: MaybeUninit<T>| {
        // SAFETY: each use below is guarded by the later operand being covered, and then so is the earlier.
        MaybeUninit::new(unsafe { operator(left.assume_init(), right.assume_init()) })
    };
    let (lane, mut carry, mut first_head) = (warp::lane(), MaybeUninit::uninit(), Span::<L>::CAPACITY);
    for row in 0..L::ROWS {
        let (span, first) = (span.refreshed(), row * L::RUN);
        let row_start = first as u32 * WARP_SIZE;
        if row_start >= span.len {
            continue;
        }
        // Without `opaque`, each item's test is made early and held in a register.
        let own = arch::opaque((heads >> first) as u32) & ((1 << L::RUN) - 1);
        let mut through = batch.slot(first);
        for step in 1..L::RUN {
            if span.covers(first + step) {
                let item = batch.slot(first + step);
                through = if own >> step & 1 == 1 { item } else { combine(through, item) };
                batch.set_slot(first + step, through);
            }
        }
        let cut_so_far;
        (through, cut_so_far) = scan_lanes(through, (span.covers(first), own != 0), combine);
        if row > 0 && span.covers(first) && cut_so_far == 0 {
            through = combine(carry, through);
        }
        let before = arch::warp_shuffle_up(through, 1);
        let before = if row > 0 && lane == 0 { carry } else { before };
        for step in 0..L::RUN {
            if span.covers(first + step) && (row > 0 || lane > 0) && own & ((2 << step) - 1) == 0 {
                batch.set_slot(first + step, combine(before, batch.slot(first + step)));
            }
        }
        carry = arch::warp_shuffle_idx(through, ((span.len - row_start - 1) / L::RUN as u32).min(LAST_LANE));
    }
    for row in 0..L::ROWS {
        let own = (heads >> (row * L::RUN)) as u32 & ((1 << L::RUN) - 1);
        if own != 0 {
            first_head = first_head.min(span.offset(row * L::RUN) + own.trailing_zeros());
        }
    }
    let first_head = arch::warp_shuffle_idx(warp::scan(first_head, WARP_SIZE, u32::min), LAST_LANE);
    // SAFETY: the first row has an item.
    Ends { first_head, last_total: unsafe { carry.assume_init() } }
}

/// A span of `(is_head, value)` items, scanned, with its heads and a bound on its values. There are no ends if it is
/// empty or has a fault. The first of the positions is a head, whatever it says.
///
/// # Safety
/// As for `Source::load`.
#[inline(always)]
pub unsafe fn load_runs<T: Copy, S: View<Item = (bool, T)>, L: TileLayout, O: Operation<T>>(
    source: &S,
    span: Span<L>,
    first_position: usize,
    context: &mut Context,
    operation: &O,
) -> (Batch<T, L>, u64, O::Reach, Option<Ends<T>>) {
    // SAFETY: the caller's promise.
    let mut batch = unsafe { source.load(span, &mut S::Cursor::default(), context) };
    if !S::PROFILE.fallible {
        // In a span that is not full, the compiler cannot see this for itself.
        batch.dropped = 0;
    }
    let (mut values, mut heads) = (Batch::for_span(span), [0u32; 2]);
    for item in 0..L::ITEMS {
        if let Some((is_head, value)) = batch.get(span, item) {
            values.set(item, value);
            heads[item / 32] |= u32::from(is_head) << (item % 32);
        }
    }
    if span.len == 0 || S::PROFILE.fallible && arch::warp_vote_ballot(batch.dropped != 0) != 0 {
        return (values, 0, O::Reach::default(), None);
    }
    let heads = u64::from(heads[1]) << 32 | u64::from(heads[0]) | u64::from(span.position(0) == first_position);
    let reach = steps::reach(operation, span, &values);
    // SAFETY: the span has items, and none is dropped.
    let ends = unsafe { scan_runs(span, &mut values, heads, &sized_for_gpu(operation)) };
    (values, heads, reach, Some(ends))
}
