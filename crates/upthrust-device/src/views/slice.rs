//! Contiguous items on the device.

use core::marker::PhantomData;
use core::ops::{Index, Range};
use core::ptr;

use crate::arch;
use crate::base::{Cause, Fault, Integer, Item, Sealed, TileLayout, Value, bisect};
use crate::coop::{Batch, Span};
use crate::protocol::{Arguments, Context, Profile, Source, Spill, View, flat_positions, holds_items, inputs};

/// A pipeline's view of a device slice. The caller passes a `&DeviceSlice<T>`.
///
/// Closures may capture it and read its items. The rest of a pipeline's body may use only its length, since the
/// body also runs on the host; reading an item there is an error on every back end.
///
/// ```
/// use upthrust::prelude::*;
///
/// #[pipeline]
/// fn decode(codes: Slice<u8>, table: Slice<f32>) -> impl View<Item = f32> {
///     codes.try_map(move |code| table.lookup(code))
/// }
/// ```
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Slice<'a, T> {
    pub(crate) items: *const T,
    len: usize,
    borrow: PhantomData<&'a ()>,
}

// SAFETY: it is a shared borrow of items.
unsafe impl<T: Sync> Send for Slice<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Slice<'_, T> {}

/// What the host unwinds with when a pipeline's body reads an item.
#[cfg(not(target_arch = "nvptx64"))]
pub struct ReadOutsideClosure;

impl<'a, T: Value> Slice<'a, T> {
    /// # Safety
    /// Wherever the slice is read, `items` must be valid for `len` items that nothing else writes. It must be
    /// aligned for the widest access that divides an item's size, as every buffer is.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn from_raw_parts(items: *const T, len: usize) -> Self {
        Self { items, len, borrow: PhantomData }
    }

    /// The items that an earlier stage wrote. On the host it refuses to be read.
    ///
    /// # Safety
    /// They must be of this type.
    #[inline(always)]
    pub(crate) unsafe fn of_spill(spill: Spill) -> Self {
        Self { items: spill.items.cast(), len: spill.len, borrow: PhantomData }
    }

    /// A slice that has a length and refuses to be read.
    pub(crate) fn hollow(len: usize) -> Self {
        Self { items: ptr::null(), len, borrow: PhantomData }
    }

    /// The number of items.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    /// Whether there are no items.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    fn readable(self) -> *const T {
        #[cfg(not(target_arch = "nvptx64"))]
        if self.items.is_null() {
            std::panic::resume_unwind(Box::new(ReadOutsideClosure));
        }
        self.items
    }

    /// The item at `index`, if there is one.
    #[inline(always)]
    pub fn get(self, index: usize) -> Option<T> {
        // SAFETY: the index is in range.
        if index < self.len { Some(unsafe { arch::read_item(self.readable().add(index)) }) } else { None }
    }

    /// Like `get`, for the body of a plan. The host also builds that before there are items, and then it gives none.
    #[inline(always)]
    pub(crate) fn get_if_written(self, index: usize) -> Option<T> {
        if self.items.is_null() { None } else { self.get(index) }
    }

    /// Like `get`, for a wide item of which only some fields are needed.
    #[inline(always)]
    pub(crate) fn peek(self, index: usize) -> Option<&'a T> {
        // SAFETY: the index is in range.
        if index < self.len { Some(unsafe { &*self.readable().add(index) }) } else { None }
    }

    /// # Safety
    /// The index must be in range.
    #[inline(always)]
    pub(crate) unsafe fn get_unchecked(self, index: usize) -> T {
        // SAFETY: the caller's promise.
        unsafe { arch::read_item(self.readable().add(index)) }
    }

    /// The item at an index of any integer type, or the cause for [`try_map`](crate::prelude::Stages::try_map) to fail with.
    #[inline(always)]
    pub fn lookup<I: Integer>(self, index: I) -> Result<T, Cause> {
        self.get(I::FORMAT.extend(index) as usize).ok_or(Cause::OutOfRange)
    }

    /// The items in `range`, if it lies within the slice.
    #[inline(always)]
    pub fn slice(self, range: Range<usize>) -> Option<Self> {
        (range.start <= range.end && range.end <= self.len).then(|| self.slice_within(range))
    }

    #[inline(always)]
    pub(crate) fn slice_within(self, range: Range<usize>) -> Self {
        #[cfg(not(target_arch = "nvptx64"))]
        if self.items.is_null() {
            return Self::hollow(range.end - range.start);
        }
        Self { items: self.items.wrapping_add(range.start), len: range.end - range.start, ..self }
    }

    /// The number of items at the front that pass a test, by bisection. None after them may pass it.
    #[inline(always)]
    pub fn partition_point(self, is_before: impl Fn(&T) -> bool) -> usize {
        // SAFETY: the search stays within its range.
        bisect(
            0..self.len,
            #[inline(always)]
            |index| is_before(&unsafe { self.get_unchecked(index) }),
        )
    }

    /// The items in order, for a sequential loop within one closure call.
    #[inline(always)]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = T> + ExactSizeIterator + use<'a, T> {
        // SAFETY: the index is in range.
        (0..self.len).map(move |index| unsafe { arch::read_item(self.readable().add(index)) })
    }
}

/// Panics if the index is out of range. [`Slice::lookup`] gives an error that has the item's position instead.
impl<T: Item> Index<usize> for Slice<'_, T> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: usize) -> &T {
        assert!(index < self.len, "the index is out of range");
        // SAFETY: the index is in range.
        unsafe { &*self.readable().add(index) }
    }
}

impl<'a, T: Item> Slice<'a, T> {
    /// The items as one of Rust's own slices, for a closure to index by a range, or to call `windows` or `chunks` on.
    ///
    /// ```
    /// use upthrust::prelude::*;
    ///
    /// let numbers = upthrust::DeviceVec::from_slice(&upthrust::Device::cpu(), &[1u32, 2, 4])?;
    /// let sums = gpu!(|numbers: Slice<u32>| tabulate(2, move |at| numbers.as_slice()[at..at + 2].iter().sum::<u32>()));
    /// assert_eq!(sums.collect()?.to_vec()?, [3, 6]);
    /// # Ok::<(), upthrust::Error>(())
    /// ```
    // Were ranges indices of a `Slice` itself, closures such as `|at| numbers[at].abs()` would need a type for `at`.
    #[inline(always)]
    pub fn as_slice(self) -> &'a [T] {
        // SAFETY: the items are valid, and nothing writes them. An empty slice may have any address.
        if self.len == 0 { &[] } else { unsafe { core::slice::from_raw_parts(self.readable(), self.len) } }
    }
}

impl<T> Sealed for Slice<'_, T> {}

impl<T: Value> View for Slice<'_, T> {}

impl<T: Value> Source for Slice<'_, T> {
    type Item = T;
    type Cursor = ();
    const PROFILE: Profile = Profile::contiguous(size_of::<T>());

    inputs!();
    flat_positions!();

    #[inline(always)]
    fn extent(&self) -> usize {
        self.len
    }

    #[inline(always)]
    fn prefetch(&self, position: usize) {
        arch::prefetch(self.items.wrapping_add(position));
    }

    #[inline(always)]
    unsafe fn read(&self, position: usize) -> Result<Option<T>, Fault> {
        // SAFETY: the position is within the slice.
        Ok(Some(unsafe { arch::read_item(self.items.add(position)) }))
    }

    #[inline(always)]
    unsafe fn load<L: TileLayout>(&self, span: Span<L>, (): &mut (), _: &mut Context) -> Batch<T, L> {
        let (mut batch, first) = (Batch::for_span(span), self.items.wrapping_add(span.position(0)));
        if span.moves_runs(self.items) {
            for row in 0..L::ROWS {
                let item = row * L::RUN;
                // SAFETY: the span is full, so the run is within the slice; and it is aligned.
                unsafe { arch::read_run(first.add(Span::<L>::distance(item)), batch.address_mut(item), L::RUN) };
            }
        } else {
            for item in 0..L::ITEMS {
                if span.covers(item) {
                    // SAFETY: a covered position is within the slice.
                    batch.set(item, unsafe { arch::read_item(first.add(Span::<L>::distance(item))) });
                }
            }
        }
        batch
    }
}

// SAFETY: it is a `repr(C)` pointer and length.
unsafe impl<T: Item> Arguments for Slice<'_, T> {
    holds_items!(T);

    fn concealed(self) -> Self {
        Self::hollow(self.len())
    }
}
