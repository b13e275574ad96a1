//! How a warp checks the sums of a span. The whole warp must make each call, and its batch must have dropped no item.
//!
//! Where a span is cut into runs, `heads` has a bit for each of a thread's items that begins one. The items before the
//! first head go on from `open`.

use core::mem::MaybeUninit;

use crate::arch;
use crate::base::{Cause, Fault, Faults, Operation, TileLayout, WARP_SIZE};
use crate::coop::warp::LAST_LANE;
use crate::coop::{Batch, Span, warp};
use crate::engines::tuning::{MOST_ROTATED_WIDE_BYTES, ROUNDS_OF_STEPS};

/// A bound on this thread's items.
#[inline(always)]
pub fn reach<T: Copy, L: TileLayout, O: Operation<T>>(operation: &O, span: Span<L>, items: &Batch<T, L>) -> O::Reach {
    if const { !O::IS_CHECKED } {
        return O::Reach::default();
    }
    let span = span.refreshed();
    operation.reach_of(
        L::ITEMS,
        #[inline(always)]
        |item| items.get(span, item),
    )
}

/// Whether the items are too large to rule out that a sum of `len` of them wraps.
#[inline(always)]
pub fn may_wrap<T: Copy, O: Operation<T>>(operation: &O, reach: O::Reach, len: usize, open: Option<T>) -> bool {
    O::IS_CHECKED && arch::warp_vote_ballot(reach > operation.safe_reach(len, open)) != 0
}

/// A bit for each of a thread's items whose addition wraps.
pub struct Steps<L> {
    span: Span<L>,
    heads: u64,
    up: u64,
    down: u64,
}

/// The net wraps of the runs of a span.
#[derive(Clone, Copy)]
pub struct Wraps {
    /// Of the items before the first head.
    pub first: i32,
    /// Of the items from the last head on, or of all if there is no head.
    pub last: i32,
    /// Among the heads, the rank of the first that ends a run which began in the span and does not fit.
    pub first_overflow: Option<u32>,
}

impl Wraps {
    pub const NONE: Self = Self { first: 0, last: 0, first_overflow: None };

    /// The wraps of a stretch with that many heads, and then of a span that goes on from it.
    #[inline(always)]
    pub fn then(self, heads: u32, next: Self, next_heads: u32) -> Self {
        if next_heads == 0 {
            return Self { last: self.last + next.last, ..self };
        }
        let across = self.last + next.first;
        let first_overflow = self.first_overflow.or((heads > 0 && across != 0).then_some(heads));
        Self {
            first: if heads == 0 { across } else { self.first },
            last: next.last,
            first_overflow: first_overflow.or(next.first_overflow.map(|rank| heads + rank)),
        }
    }
}

impl<L: TileLayout> Steps<L> {
    /// The rows that one round of the loop in [`Self::of`] takes. Many items that each take a pair of registers would spill
    /// as they are rotated, so they go in one round.
    const fn rows_at_once(item_bytes: usize) -> usize {
        let mut rows = if item_bytes * L::ITEMS > MOST_ROTATED_WIDE_BYTES && item_bytes > 4 {
            L::ROWS
        } else {
            L::ROWS.div_ceil(ROUNDS_OF_STEPS)
        };
        while !L::ROWS.is_multiple_of(rows) {
            rows -= 1;
        }
        rows
    }

    /// Finds them from the running totals within each run of the span, which it leaves as they were.
    ///
    /// Unrolled, this would double the code of a kernel, and so the time of its first call. A loop cannot index
    /// registers, so each round looks at the first few rows and then rotates them to the back.
    #[inline(always)]
    pub fn of<T: Copy>(
        operation: &impl Operation<T>,
        (span, totals, heads): (Span<L>, &mut Batch<T, L>, Option<u64>),
        open: Option<T>,
    ) -> Self {
        let (heads_exist, heads) = (heads.is_some(), heads.unwrap_or(0));
        let (lane, at_once) = (warp::lane(), const { Self::rows_at_once(size_of::<T>()) * L::RUN });
        let (mut up, mut down, mut is_cut, mut last_of_previous_row) = (0, 0, false, MaybeUninit::zeroed());
        for round in 0..arch::opaque((L::ITEMS / at_once) as u32) {
            arch::keep_rolled();
            let done = round * at_once as u32;
            let (heads, left) = ((heads >> done) as u32, span.len as i32 - (done * WARP_SIZE + span.offset(0)) as i32);
            let (mut own_up, mut own_down) = (0u32, 0u32);
            for row in 0..at_once / L::RUN {
                let (first, last) = (row * L::RUN, totals.slot(row * L::RUN + L::RUN - 1));
                let handed_on = if lane == LAST_LANE { last_of_previous_row } else { last };
                let mut before = arch::warp_shuffle_idx(handed_on, (lane + LAST_LANE) % WARP_SIZE);
                let cut_lanes =
                    if heads_exist { arch::warp_vote_ballot(heads >> first & ((1 << L::RUN) - 1) != 0) } else { 0 };
                let mut is_open = !is_cut && warp::votes_before(cut_lanes) == 0;
                for item in first..first + L::RUN {
                    let is_head = heads >> item & 1 == 1;
                    is_open &= !is_head;
                    if span.known_full || (Span::<L>::distance(item) as i32) < left {
                        let is_first = is_head || item == 0 && done + lane == 0;
                        // SAFETY: the item is covered, and so is the one before it, unless it is the span's first.
                        let (before, after) = unsafe {
                            (if is_first { None } else { Some(before.assume_init()) }, totals.slot(item).assume_init())
                        };
                        let wrap = operation.wrap_between(open.filter(|_| is_open), before, after);
                        own_up |= u32::from(wrap > 0) << item;
                        own_down |= u32::from(wrap < 0) << item;
                    }
                    before = totals.slot(item);
                }
                (is_cut, last_of_previous_row) = (is_cut || cut_lanes != 0, last);
            }
            (up, down) = (up | u64::from(own_up) << done, down | u64::from(own_down) << done);
            let mut rotated = Batch::<T, L>::unset();
            for item in 0..L::ITEMS {
                rotated.set_slot(item, totals.slot((item + at_once) % L::ITEMS));
            }
            for item in 0..L::ITEMS {
                totals.set_slot(item, rotated.slot(item));
            }
        }
        // The mask tells the compiler where the high halves are zero, which spares their registers.
        let items = u64::MAX >> (64 - L::ITEMS);
        Self { span, heads, up: up & items, down: down & items }
    }

    /// The overflow of a scan. `shown_at` says where, if anywhere, the total through a position is in the result.
    ///
    /// Every total before the first step that wraps is right, and that step's is not, so later steps do not matter.
    #[inline(always)]
    pub fn overflow(&self, shown_at: impl Fn(usize) -> Option<usize>) -> Faults {
        let (mut wrapped, mut faults) = (self.up | self.down, Faults::default());
        while wrapped != 0 {
            arch::keep_rolled();
            if let Some(position) = shown_at(self.span.position(wrapped.trailing_zeros() as usize)) {
                faults.ok::<()>(Err(Fault::new(Cause::Overflow, position)));
                break;
            }
            wrapped &= wrapped - 1;
        }
        faults
    }

    /// For each lane, the bit of the `item` that it names, among the bits that its `owner` brings.
    #[inline(always)]
    fn bits_in_order(bits: u64, owner: u32, item: u32) -> u32 {
        let bits = if L::ITEMS <= 32 {
            arch::warp_shuffle_idx(bits as u32, owner).into()
        } else {
            arch::warp_shuffle_idx(bits, owner)
        };
        arch::warp_vote_ballot(bits >> item & 1 == 1)
    }

    /// Adds up the steps of each run. Every lane goes through all the heads, since few spans have a step that wraps.
    #[inline(always)]
    pub fn count(&self) -> Wraps {
        let (mut wraps, mut rank) = (Wraps::NONE, 0);
        let rounds = if arch::warp_vote_ballot(self.up | self.down != 0) == 0 { 0 } else { L::ITEMS as u32 };
        for round in 0..arch::opaque(rounds) {
            arch::keep_rolled();
            // The lanes take the next 32 positions, so that a vote has their bits in order.
            let (offset, run) = (round * WARP_SIZE + warp::lane(), L::RUN as u32);
            let (owner, item) = (offset / run % WARP_SIZE, offset / (run * WARP_SIZE) * run + offset % run);
            let mut heads = Self::bits_in_order(self.heads, owner, item);
            let mut up = Self::bits_in_order(self.up, owner, item);
            let mut down = Self::bits_in_order(self.down, owner, item);
            loop {
                arch::keep_rolled();
                let before_head = !heads & heads.wrapping_sub(1);
                wraps.last += (up & before_head).count_ones() as i32 - (down & before_head).count_ones() as i32;
                if heads == 0 {
                    break;
                }
                if rank == 0 {
                    wraps.first = wraps.last;
                } else if wraps.last != 0 && wraps.first_overflow.is_none() {
                    wraps.first_overflow = Some(rank);
                }
                (heads, up, down) = (heads & (heads - 1), up & !before_head, down & !before_head);
                (wraps.last, rank) = (0, rank + 1);
            }
        }
        wraps
    }
}
