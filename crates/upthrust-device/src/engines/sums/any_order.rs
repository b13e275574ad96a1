//! The kernel that totals integers, which may be added in any order. Each lane keeps a total of its own, each block adds
//! its total to the launch's by atomics, and the last block to do so finishes. No block waits for another.

use core::marker::PhantomData;
use core::ops::Add;

use bytemuck::Pod;

use crate::arch;
use crate::base::{Shape, TileLayout, WARP_SIZE};
use crate::coop::block::Shared;
use crate::coop::warp::LAST_LANE;
use crate::coop::{COUNTER_WORDS, Span, block, warp};
use crate::engines::loading::{context, specialise, workspace_bytes};
use crate::engines::tuning::{LONGEST_THIN_REDUCTION, MOST_REDUCING_BLOCKS, THIN_REDUCTION_THREADS};
use crate::protocol::{Grid, Source, Work};

struct Tiling<S, T>(PhantomData<(S, T)>);

impl<S: Source, T> TileLayout for Tiling<S, T> {
    const SHAPE: Shape = Shape::reduce(S::PROFILE, size_of::<S::Item>());
}

impl<S: Source, T: Copy> Tiling<S, T> {
    /// Whether a short input goes an item to a thread, so that costly closures fill the GPU. There are then no spans.
    const MAY_BE_THIN: bool = S::PROFILE.computes && !S::PROFILE.steps;
    const WARP_TOTALS: Shared<T> = Shared::at(0);
    const WORKSPACES: u32 = Self::WARP_TOTALS.end(Self::SHAPE.warps);
}

/// The scratch has a count of the blocks that have finished, and a 64-bit word for each 32-bit digit of the total. Each
/// word has room for that digit of every block, so the carries can wait until the end.
pub fn grid<S: Source, T: Pod>(len: usize) -> Grid {
    let shape = Tiling::<S, T>::SHAPE;
    let spans_per_warp = len.div_ceil(shape.tile() * MOST_REDUCING_BLOCKS).max(1);
    let shared_bytes = Tiling::<S, T>::WORKSPACES + shape.warps * workspace_bytes::<S, Tiling<S, T>>();
    let mut grid = Grid::new(shape, len, spans_per_warp, shared_bytes);
    if Tiling::<S, T>::MAY_BE_THIN && len <= LONGEST_THIN_REDUCTION {
        let blocks = len.clamp(1, THIN_REDUCTION_THREADS).div_ceil(shape.threads() as usize);
        grid = Grid { blocks, spans_per_warp: 0, ..grid };
    }
    Grid { scratch_bytes: if grid.blocks > 1 { 8 * (COUNTER_WORDS + size_of::<T>() / 4) } else { 0 }, ..grid }
}

/// Calls `finish` once, by which time it can see the faults of all items. `T` is an integer in two's complement, whose
/// lowest word comes first.
///
/// # Safety
/// As for a kernel's bodies, in a launch that is as [`grid`] asked.
#[inline(always)]
pub unsafe fn run<S: Source, Subtotal: Default + Into<T>, T: Pod + Add<Output = T>>(
    Work { source, range, launch }: Work<S>,
    add: impl Fn(Subtotal, S::Item) -> Subtotal,
    finish: impl Fn(T),
) {
    arch::launch_bounds::<Tiling<S, T>>();
    let (warps, warp, spans) = (Tiling::<S, T>::SHAPE.warps, block::warp_index(), launch.spans_per_warp);
    let mut context = context(Tiling::<S, T>::WORKSPACES, workspace_bytes::<S, Tiling<S, T>>());
    let (mut cursor, mut total) = (S::Cursor::default(), T::zeroed());
    let first = (arch::block_idx_x() as usize * warps as usize + warp as usize) * spans;
    // SAFETY: the caller's promise. The spans are within the range, and a barrier parts the writes of the warps' totals
    // from their reads.
    unsafe {
        for number in first..first + spans {
            let subtotal = specialise(
                &source,
                Span::<Tiling<S, T>>::nth(&range, number),
                &mut cursor,
                #[inline(always)]
                |span, cursor| {
                    let batch = source.load(span, cursor, &mut context);
                    let (mut subtotal, span) = (Subtotal::default(), span.refreshed());
                    for item in 0..Tiling::<S, T>::ITEMS {
                        if let Some(item) = batch.get(span, item) {
                            subtotal = add(subtotal, item);
                        }
                    }
                    subtotal
                },
            );
            total = total + subtotal.into();
        }
        let mut position = range.start + (arch::block_idx_x() * warps * WARP_SIZE + arch::thread_idx_x()) as usize;
        while Tiling::<S, T>::MAY_BE_THIN && spans == 0 && position < range.end {
            arch::keep_rolled();
            if let Some(Some(item)) = context.faults.ok(source.read(position)) {
                total = total + add(Subtotal::default(), item).into();
            }
            position += THIN_REDUCTION_THREADS;
        }
        launch.report(context.faults);
        total = warp::scan(total, WARP_SIZE, T::add);
        if warp::lane() == LAST_LANE {
            Tiling::<S, T>::WARP_TOTALS.write(warp, total);
        }
        arch::sync_threads();
        if arch::thread_idx_x() == 0 {
            total = T::zeroed();
            for warp in 0..warps {
                total = total + Tiling::<S, T>::WARP_TOTALS.read(warp);
            }
            if arch::grid_dim_x() == 1 || add_to_launch(launch.scratch, &mut total) {
                finish(total);
            }
        }
    }
}

/// Adds a block's total to the launch's, and says whether that block is the last. If so, it gets the total of them all.
///
/// # Safety
/// The scratch must be as [`grid`] asked, and one thread of each block must call this once.
#[inline(always)]
unsafe fn add_to_launch<T: Pod>(scratch: *mut u64, total: &mut T) -> bool {
    const { assert!(align_of::<T>() >= 4) };
    let (digits, sums) = (core::ptr::from_mut(total).cast::<u32>(), scratch.wrapping_add(COUNTER_WORDS));
    // SAFETY: the total has these digits, of which any bits are valid, and the scratch has a word for each. The fences
    // order each block's additions before its count, and the last count before the reads.
    unsafe {
        for place in 0..size_of::<T>() / 4 {
            if *digits.add(place) != 0 {
                arch::atomic_fetch_add(sums.add(place), (*digits.add(place)).into());
            }
        }
        arch::thread_fence();
        if arch::atomic_fetch_add(scratch, 1) + 1 < arch::grid_dim_x().into() {
            return false;
        }
        arch::thread_fence();
        let mut carry = 0;
        for place in 0..size_of::<T>() / 4 {
            carry += arch::load_relaxed(sums.add(place));
            (*digits.add(place), carry) = (carry as u32, carry >> 32);
        }
    }
    true
}
