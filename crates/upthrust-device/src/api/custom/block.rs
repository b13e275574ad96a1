//! A kernel's view of its block.

use super::warp::Warp;
use crate::arch;
use crate::base::{Cause, Fault, Faults, Shape, TileLayout, WARP_SIZE, join};
use crate::coop::block::Shared;
use crate::coop::warp::LAST_LANE;
use crate::coop::{Span, block, warp};
use crate::engines::loading::{context, workspace_bytes};
use crate::protocol::{Launch, Source};
use crate::views::expand::ragged::spread;
use crate::views::expand::segments::Segments;
use crate::views::generated::counting;

/// The shared memory that a block's methods take for each warp, from address 0 on. They all use the same bytes, so each
/// starts with a barrier.
const SCRATCH_PER_WARP: u32 = 512;
const WIDEST_VALUE: usize = 64;

/// The shape of a block whose threads hold one item each.
pub(super) struct OneEach<const THREADS: usize>;

impl<const THREADS: usize> TileLayout for OneEach<THREADS> {
    const SHAPE: Shape = {
        assert!(
            matches!(THREADS, 32..=1024) && THREADS.is_multiple_of(WARP_SIZE as usize),
            "a block's threads must be a multiple of 32, from 32 to 1024"
        );
        Shape { warps: THREADS as u32 / WARP_SIZE, items: 1, run: 1, resident_blocks: 0 }
    };
}

/// A block of `THREADS` threads, as seen by one of them: the first parameter of a [`kernel`](super::kernel).
/// `THREADS` is a multiple of 32, up to 1024.
///
/// Each `unsafe` method is a meeting of the whole block, and also a barrier. They take values of up to 64 bytes.
/// Operators must be associative, and need not be commutative.
///
/// ```
/// use upthrust::custom::*;
/// use upthrust::prelude::*;
///
/// #[kernel]
/// fn block_maxima(block: Block<128>, items: Slice<u32>, maxima: Global<u32>) {
///     let item = items.get(block.position()).unwrap_or(0);
///     // SAFETY: every thread gets here, and one from each block writes that block's item.
///     unsafe {
///         let most = block.reduce(item, u32::max);
///         if block.thread() == 0 {
///             maxima.write(block.index(), most);
///         }
///     }
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Block<'a, const THREADS: usize> {
    pub(super) launch: &'a Launch,
}

impl<'a, const THREADS: usize> Block<'a, THREADS> {
    pub(super) const SCRATCH_BYTES: u32 = OneEach::<THREADS>::SHAPE.warps * SCRATCH_PER_WARP;

    /// The block's number in the grid.
    #[doc(alias = "blockIdx")]
    #[inline(always)]
    pub fn index(self) -> usize {
        arch::block_idx_x() as usize
    }

    /// The number of blocks in the grid.
    #[doc(alias = "gridDim")]
    #[inline(always)]
    pub fn count(self) -> usize {
        arch::grid_dim_x() as usize
    }

    /// This thread's number in the block.
    #[doc(alias = "threadIdx")]
    #[inline(always)]
    pub fn thread(self) -> usize {
        arch::thread_idx_x() as usize
    }

    /// This thread's number in the grid: `index() * THREADS + thread()`.
    #[inline(always)]
    pub fn position(self) -> usize {
        self.index() * THREADS + self.thread()
    }

    /// This thread's warp.
    #[inline(always)]
    pub fn warp(self) -> Warp<'a> {
        Warp::new()
    }

    /// Reports bad data, and goes on. The lowest position that any thread reports becomes the error of all that the
    /// kernel writes to.
    #[inline(always)]
    pub fn fail(self, cause: Cause, position: usize) {
        // SAFETY: a block is made only for a launch that is running.
        unsafe { self.launch.report(Faults(Fault::new(cause, position).pack())) }
    }

    /// A barrier: waits for the block's other threads, and sees what they wrote before it.
    ///
    /// # Safety
    /// It is a [meeting](super#safety) of the block.
    #[doc(alias = "__syncthreads")]
    #[inline(always)]
    #[track_caller]
    pub unsafe fn sync(self) {
        arch::sync_threads();
    }

    /// The value that thread 0 gives.
    ///
    /// # Safety
    /// It is a [meeting](super#safety) of the block.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn broadcast<T: Copy + 'static>(self, value: T) -> T {
        // SAFETY: the cell is free.
        unsafe { block::broadcast(Self::free_scratch::<T, T>(), || value) }
    }

    /// The total of all threads' values, in the order of the threads.
    ///
    /// # Safety
    /// It is a [meeting](super#safety) of the block.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn reduce<T: Copy + 'static>(self, value: T, operator: impl Fn(T, T) -> T) -> T {
        // SAFETY: the caller's promise.
        unsafe { Self::scan(value, &operator) }.total
    }

    /// The total of the values up to and including this thread's, and the total of all.
    ///
    /// # Safety
    /// It is a [meeting](super#safety) of the block.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn inclusive_scan<T: Copy + 'static>(self, value: T, operator: impl Fn(T, T) -> T) -> (T, T) {
        // SAFETY: the caller's promise.
        let Totals { earlier_warps, within_warp, total } = unsafe { Self::scan(value, &operator) };
        (earlier_warps.map_or(within_warp, |earlier| operator(earlier, within_warp)), total)
    }

    /// The total of `initial` and the values before this thread's, and the total of `initial` and all the values.
    ///
    /// # Safety
    /// It is a [meeting](super#safety) of the block.
    #[inline(always)]
    #[track_caller]
    pub unsafe fn exclusive_scan<T: Copy + 'static>(
        self,
        value: T,
        initial: T,
        operator: impl Fn(T, T) -> T,
    ) -> (T, T) {
        // SAFETY: the caller's promise.
        let Totals { earlier_warps, within_warp, total } = unsafe { Self::scan(value, &operator) };
        let earlier_lanes = Some(arch::warp_shuffle_up(within_warp, 1)).filter(|_| warp::lane() > 0);
        let earlier = join(earlier_warps, earlier_lanes, &operator);
        (earlier.map_or(initial, |earlier| operator(initial, earlier)), operator(initial, total))
    }

    /// A load-balanced search: the row that holds the item at `first + thread()`, and the item's rank in that row.
    /// Beyond the last item there is none. Each warp searches once, however long or empty the rows are.
    ///
    /// # Safety
    /// It is a [meeting](super#safety) of the block, whose threads must all give the same arguments.
    #[doc(alias = "transform_lbs")]
    #[inline(always)]
    #[track_caller]
    pub unsafe fn locate(self, segments: Segments, first: usize) -> Option<(usize, usize)> {
        arch::sync_threads();
        let positions = first.min(segments.total())..segments.total();
        let span = Span::<OneEach<THREADS>>::nth(&positions, block::warp_index() as usize);
        // SAFETY: the span is within the items, and there is a number for each row. The row found exists.
        unsafe {
            let row = load_one(spread(counting(0..segments.len()), segments), span)?;
            Some((row, span.position(0) - segments.start(row)))
        }
    }

    /// Waits until the scratch is out of use. It has room for a `Cell` from each warp, which holds a `T`.
    #[inline(always)]
    #[track_caller]
    fn free_scratch<T, Cell: Copy>() -> Shared<Cell> {
        const {
            assert!(size_of::<T>() <= WIDEST_VALUE, "a block's methods take values of up to 64 bytes");
            assert!(size_of::<Cell>() <= SCRATCH_PER_WARP as usize);
        }
        arch::sync_threads();
        Shared::at(0)
    }

    /// # Safety
    /// It is a meeting of the block.
    #[inline(always)]
    #[track_caller]
    unsafe fn scan<T: Copy>(value: T, operator: &impl Fn(T, T) -> T) -> Totals<T> {
        let totals = Self::free_scratch::<T, Option<T>>();
        let within_warp = warp::scan(value, WARP_SIZE, operator);
        let of_warp = Some(arch::warp_shuffle_idx(within_warp, LAST_LANE));
        // SAFETY: the scratch is free; and each warp has a total, so the block has one.
        unsafe {
            let (earlier_warps, total) = block::scan_warps::<T, OneEach<THREADS>>(totals, of_warp, operator);
            Totals { earlier_warps, within_warp, total: total.unwrap_unchecked() }
        }
    }
}

struct Totals<T> {
    earlier_warps: Option<T>,
    /// Up to and including this lane.
    within_warp: T,
    total: T,
}

/// This thread's item of a span.
///
/// # Safety
/// As for `Source::load`, while the scratch is free.
#[inline(always)]
unsafe fn load_one<S: Source, L: TileLayout>(source: S, span: Span<L>) -> Option<S::Item> {
    const { assert!(workspace_bytes::<S, L>() <= SCRATCH_PER_WARP) };
    // SAFETY: the caller's promise.
    unsafe { source.load(span, &mut S::Cursor::default(), &mut context(0, SCRATCH_PER_WARP)) }.get(span, 0)
}
