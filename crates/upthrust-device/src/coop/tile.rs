//! A warp's share of a tile: which positions each thread takes, and the registers that hold their items.
//!
//! A thread's items come in runs of consecutive positions, and neighbouring lanes take neighbouring runs, so the
//! warp moves a whole row of 32 runs with one instruction.

use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::ops::Range;

use crate::arch;
use crate::base::{Fault, Faults, TileLayout, WARP_SIZE};

/// The most items of one thread: each has a bit in a word.
pub const MAX_ITEMS: usize = 64;
/// The most bytes of one thread's items, unless there is only one.
pub const BATCH_BYTES: usize = 1024;

/// The consecutive positions that a warp takes at once, as seen by one of its threads.
pub struct Span<L> {
    pub origin: usize,
    pub len: u32,
    /// Whether the compiler knows that the span has its greatest length.
    pub known_full: bool,
    lane: u32,
    /// The position of this thread's first item.
    first: usize,
    layout: PhantomData<L>,
}

impl<L> Clone for Span<L> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<L> Copy for Span<L> {}

impl<L: TileLayout> Span<L> {
    pub const CAPACITY: u32 = L::SHAPE.span() as u32;

    /// The span of that number within `range`. It is empty beyond the end.
    #[inline(always)]
    pub fn nth(range: &Range<usize>, number: usize) -> Self {
        let origin = range.start + number * Self::CAPACITY as usize;
        let len = range.end.saturating_sub(origin).min(Self::CAPACITY as usize) as u32;
        // Otherwise a loop over spans would keep each item's offset in a register of its own.
        let lane = arch::opaque(arch::thread_idx_x()) % WARP_SIZE;
        let first = arch::opaque_usize(origin + lane as usize * L::RUN);
        Self { origin, len, known_full: false, lane, first, layout: PhantomData }
    }

    /// A full span in which this thread's items start at `first`, wherever the other lanes' are. It suits a layout of one
    /// run, and a source that neither steps nor shuffles.
    #[inline(always)]
    pub fn of_one_thread(first: usize) -> Self {
        Self { origin: first, len: Self::CAPACITY, known_full: true, lane: 0, first, layout: PhantomData }
    }

    /// The span of a layout that [holds rows](TileLayout::HOLDS_ROWS). The row must have an item that far from its end.
    #[inline(always)]
    pub fn in_row(row: usize, distance_from_end: usize) -> Self {
        Self { origin: row, ..Self::of_one_thread(distance_from_end) }
    }

    /// The position after its last.
    #[inline(always)]
    pub fn end(self) -> usize {
        self.origin + self.len as usize
    }

    /// Calls `work` from one of two places, so that a full span gets code with no bounds tests.
    #[inline(always)]
    pub fn specialise<R>(self, work: impl FnOnce(Self) -> R) -> R {
        self.specialise_if(self.len == Self::CAPACITY, work)
    }

    /// Like [`Self::specialise`], where only a full span may count as plain.
    #[inline(always)]
    pub fn specialise_if<R>(self, is_plain: bool, work: impl FnOnce(Self) -> R) -> R {
        if is_plain { work(self.assume_full()) } else { work(self.refreshed()) }
    }

    /// The span must be full.
    #[inline(always)]
    pub fn assume_full(self) -> Self {
        Self { len: Self::CAPACITY, known_full: true, ..self }
    }

    /// Makes the compiler repeat its bounds tests, where it would hold one result for each item in registers.
    #[inline(always)]
    pub fn refreshed(self) -> Self {
        if self.known_full || L::KEEPS_TESTS { self } else { Self { len: arch::opaque(self.len), ..self } }
    }

    /// How far a thread's `item` lies from its first.
    #[inline(always)]
    pub const fn distance(item: usize) -> usize {
        item / L::RUN * L::RUN * WARP_SIZE as usize + item % L::RUN
    }

    /// How far this thread's `item` lies from the origin.
    #[inline(always)]
    pub fn offset(self, item: usize) -> u32 {
        self.lane * L::RUN as u32 + Self::distance(item) as u32
    }

    #[inline(always)]
    pub fn position(self, item: usize) -> usize {
        self.first + Self::distance(item)
    }

    #[inline(always)]
    pub fn covers(self, item: usize) -> bool {
        self.known_full || (Self::distance(item) as i32) < self.len as i32 - self.offset(0) as i32
    }

    /// Whether whole runs can be moved to or from the array at `base`.
    #[inline(always)]
    pub fn moves_runs<T>(self, base: *const T) -> bool {
        let width = arch::access_width(L::RUN * size_of::<T>());
        self.known_full && (width <= align_of::<T>() || base.wrapping_add(self.origin).addr().is_multiple_of(width))
    }
}

/// Stable Rust cannot size an array by an associated constant. The optimiser drops the bytes that go unused.
#[derive(Clone, Copy)]
#[repr(C)]
union Registers<T: Copy> {
    item: MaybeUninit<T>,
    bytes: MaybeUninit<[u8; BATCH_BYTES]>,
}

/// One thread's items of a span. An item is present if the span covers it and it was not dropped.
pub struct Batch<T: Copy, L> {
    registers: Registers<T>,
    /// A bit for each item that was filtered out or failed.
    pub dropped: u64,
    layout: PhantomData<L>,
}

impl<T: Copy, L: TileLayout> Batch<T, L> {
    /// A batch whose maker must set or drop every item that its span covers.
    #[inline(always)]
    pub fn unset() -> Self {
        const { assert!(L::ITEMS == 1 || L::ITEMS * size_of::<T>() <= BATCH_BYTES) };
        Self { registers: Registers { item: MaybeUninit::uninit() }, dropped: 0, layout: PhantomData }
    }

    /// Like [`Self::unset`], for a maker that may skip items. ptxas would reserve a register throughout the kernel for
    /// each that has no value at all.
    #[inline(always)]
    pub fn blank() -> Self {
        let mut batch = Self::unset();
        for item in 0..if L::ITEMS > 1 { L::ITEMS } else { 0 } {
            batch.set_slot(item, MaybeUninit::zeroed());
        }
        batch
    }

    /// A batch for items that only the span's bounds can make its maker skip.
    #[inline(always)]
    pub fn for_span(span: Span<L>) -> Self {
        if span.known_full { Self::unset() } else { Self::blank() }
    }

    /// Makes each item from its number. `Ok(None)` drops it.
    #[inline(always)]
    pub fn from_fn(span: Span<L>, faults: &mut Faults, make: impl Fn(usize) -> Result<Option<T>, Fault>) -> Self {
        let (mut batch, span) = (Self::for_span(span), span.refreshed());
        for item in 0..L::ITEMS {
            if span.covers(item) {
                batch.settle(item, faults.ok(make(item)).flatten());
            }
        }
        batch
    }

    /// Passes each present item, with its position, through a stage.
    #[inline(always)]
    pub fn then<U: Copy>(
        &self,
        span: Span<L>,
        faults: &mut Faults,
        stage: impl Fn(usize, T) -> Result<Option<U>, Fault>,
    ) -> Batch<U, L> {
        let (mut next, span) = (Batch { dropped: self.dropped, ..Batch::for_span(span) }, span.refreshed());
        for item in 0..L::ITEMS {
            if let Some(value) = self.get(span, item) {
                next.settle(item, faults.ok(stage(span.position(item), value)).flatten());
            }
        }
        next
    }

    /// Moves each item to the place of the one before it, for a loop that is not unrolled to take them in turn.
    #[inline(always)]
    pub fn drop_first(&mut self) {
        for item in 1..L::ITEMS {
            self.set_slot(item - 1, self.slot(item));
        }
        self.dropped >>= 1;
    }

    #[inline(always)]
    fn settle(&mut self, item: usize, value: Option<T>) {
        match value {
            Some(value) => self.set(item, value),
            None => self.dropped |= 1 << item,
        }
    }

    #[inline(always)]
    fn was_dropped(&self, item: usize) -> bool {
        self.dropped >> item & 1 == 1
    }

    /// The item, if it is present.
    #[inline(always)]
    pub fn get(&self, span: Span<L>, item: usize) -> Option<T> {
        // SAFETY: the batch's maker set every covered item that it did not drop.
        if span.covers(item) && !self.was_dropped(item) { Some(unsafe { self.slot(item).assume_init() }) } else { None }
    }

    #[inline(always)]
    pub fn slot(&self, item: usize) -> MaybeUninit<T> {
        // SAFETY: the address is within the registers.
        unsafe { self.address(item).cast::<MaybeUninit<T>>().read() }
    }

    #[inline(always)]
    pub fn set_slot(&mut self, item: usize, value: MaybeUninit<T>) {
        // SAFETY: the address is within the registers.
        unsafe { self.address_mut(item).cast::<MaybeUninit<T>>().write(value) }
    }

    #[inline(always)]
    pub fn set(&mut self, item: usize, value: T) {
        self.set_slot(item, MaybeUninit::new(value));
    }

    #[inline(always)]
    pub fn address(&self, item: usize) -> *const T {
        debug_assert!(item < L::ITEMS);
        (&raw const self.registers).cast::<T>().wrapping_add(item)
    }

    #[inline(always)]
    pub fn address_mut(&mut self, item: usize) -> *mut T {
        debug_assert!(item < L::ITEMS);
        (&raw mut self.registers).cast::<T>().wrapping_add(item)
    }
}
