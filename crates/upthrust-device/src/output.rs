//! The mutable views that a pipeline takes as arguments.

use core::marker::PhantomData;

use crate::arch;
use crate::fault::{Fault, Faults};
use crate::layout::{self, LaidOut};
use crate::number::Item;
use crate::plan::{Scan, Store};
use crate::profile::max;
use crate::sealed::Sealed;
use crate::sink::{Sink, put_each};
use crate::source::{Fenced, Slice, Source, Stepped, Value, View, Zip};
use crate::tile::{Batch, Layout, Span};

/// A mutable view that a pipeline can write to: a [`SliceMut`], or several zipped, or a stride or layout of one.
///
/// ```
/// use upthrust::prelude::*;
///
/// #[pipeline]
/// fn saxpy(a: f32, x: Slice<f32>, y: SliceMut<f32>) -> impl Store {
///     y.update_with(x, move |y, x| a * x + y)
/// }
///
/// let device = upthrust::Device::cpu();
/// let x = upthrust::DeviceVec::from_slice(&device, &[1.0, 2.0])?;
/// let mut y = upthrust::DeviceVec::filled(&device, 0.5, 2)?;
/// saxpy(10.0, &x, &mut y).run()?;
/// assert_eq!(y.to_vec()?, [10.5, 20.5]);
/// # Ok::<(), upthrust::Error>(())
/// ```
pub trait Output: Sink<<Self as Output>::Item> + Sized + Sealed {
    /// The type of the items.
    type Item: Value;

    /// A view of the items as they are.
    ///
    /// # Safety
    /// A position must be read, if at all, before it is written.
    #[doc(hidden)]
    unsafe fn current(&self) -> Self::Current;
    #[doc(hidden)]
    type Current: View<Item = Self::Item>;

    #[doc(hidden)]
    #[inline(always)]
    fn room(&self) -> usize {
        // SAFETY: nothing is read.
        unsafe { self.current() }.extent()
    }

    #[doc(hidden)]
    #[inline(always)]
    fn check_room(&self) -> Result<(), Fault> {
        // SAFETY: nothing is read.
        unsafe { self.current() }.check()
    }

    /// Takes pairs, and writes their halves to two outputs. Unequal lengths are an error.
    #[inline(always)]
    fn zip<W: Output>(self, other: W) -> impl Output<Item = (Self::Item, W::Item)> {
        Zip(self, other)
    }

    /// The items at `start`, `start + step` and so on, to the end. A step of zero is an error.
    #[inline(always)]
    fn stride(self, start: usize, step: usize) -> impl Output<Item = Self::Item> {
        Strided { inner: self, start, step }
    }

    /// The items that a layout names, such as a column of a matrix. A layout that does not fit is an error.
    #[inline(always)]
    fn at(self, layout: layout::Layout) -> impl Output<Item = Self::Item> {
        LaidOut(self, layout)
    }

    /// Replaces each item with `transform(item)`.
    #[inline(always)]
    fn update(self, transform: impl Fn(Self::Item) -> Self::Item + Value) -> impl Store {
        // SAFETY: a map reads each position in the thread that then writes it.
        unsafe { self.current() }.map(transform).store(self)
    }

    /// Replaces each item with `transform(item, other)`, where `other` is a view's item at the same position.
    #[inline(always)]
    fn update_with<V: View>(
        self,
        others: V,
        transform: impl Fn(Self::Item, V::Item) -> Self::Item + Value,
    ) -> impl Store {
        // SAFETY: as in `update`.
        unsafe { self.current() }.zip(others).map(move |(item, other)| transform(item, other)).store(self)
    }

    /// Moves the items that pass a test to the front, in order, and counts them. The rest keep unspecified items.
    #[doc(alias = "remove_if")]
    #[inline(always)]
    fn retain(self, keep: impl Fn(&Self::Item) -> bool + Value) -> impl Store {
        // SAFETY: an item moves only towards the front, once all before it have been read.
        Fenced(unsafe { self.current() }).filter(keep).store(self)
    }

    /// [`Source::inclusive_scan`], in place.
    #[inline(always)]
    fn inclusive_scan_in_place(self, operator: impl Fn(Self::Item, Self::Item) -> Self::Item + Value) -> impl Store {
        // SAFETY: a scan reads each position once, in the thread that then writes it.
        unsafe { self.current() }.inclusive_scan(operator).store(self)
    }

    /// [`Source::exclusive_scan`], in place.
    #[inline(always)]
    fn exclusive_scan_in_place(
        self,
        initial: Self::Item,
        operator: impl Fn(Self::Item, Self::Item) -> Self::Item + Value,
    ) -> impl Store {
        // SAFETY: as in `inclusive_scan_in_place`.
        unsafe { self.current() }.exclusive_scan(initial, operator).store(self)
    }
}

/// A pipeline's view of a device slice that it writes to; see [`Output`]. The caller passes a `&mut DeviceSlice<T>`.
#[derive(Debug)]
#[repr(C)]
pub struct SliceMut<'a, T> {
    pub(crate) items: *mut T,
    len: usize,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: it is an exclusive borrow of items.
unsafe impl<T: Send> Send for SliceMut<'_, T> {}
// SAFETY: writing through a shared reference is unsafe.
unsafe impl<T: Send> Sync for SliceMut<'_, T> {}

impl<T: Item> SliceMut<'_, T> {
    /// # Safety
    /// Wherever the slice is used, `items` must be valid for `len` items that nothing else uses.
    #[doc(hidden)]
    #[inline(always)]
    pub unsafe fn from_raw_parts(items: *mut T, len: usize) -> Self {
        Self { items, len, borrow: PhantomData }
    }

    /// The number of items.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no items.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }
}

impl<T> Sealed for SliceMut<'_, T> {}

impl<'a, T: Item> Output for SliceMut<'a, T> {
    type Item = T;
    type Current = Slice<'a, T>;

    #[inline(always)]
    unsafe fn current(&self) -> Slice<'a, T> {
        // SAFETY: the caller keeps reads apart from writes.
        unsafe { Slice::from_raw_parts(self.items, self.len) }
    }
}

impl<T: Item> Sink<T> for SliceMut<'_, T> {
    const STREAM: usize = size_of::<T>();

    #[inline(always)]
    fn items_to_boundary(&self, position: usize) -> usize {
        // The boundary is that of a sector, the unit in which the GPU writes memory.
        let bytes = self.items.wrapping_add(position).addr().wrapping_neg() % 32;
        if matches!(size_of::<T>(), 1 | 2 | 4 | 8) { bytes / size_of::<T>() } else { 0 }
    }

    #[inline(always)]
    unsafe fn put(&self, position: usize, item: T) -> Result<(), Fault> {
        // SAFETY: the position is within the slice, and this thread's.
        unsafe { arch::write(self.items.wrapping_add(position), item) };
        Ok(())
    }

    #[inline(always)]
    unsafe fn put_all<L: Layout>(&self, span: Span<L>, batch: &Batch<T, L>, faults: &mut Faults) {
        let first = self.items.wrapping_add(span.position(0));
        // SAFETY: as in `put`; and runs are moved only when they are whole and aligned.
        unsafe {
            if span.moves_runs(self.items) && batch.dropped == 0 {
                for row in 0..L::ROWS {
                    let item = row * L::RUN;
                    arch::write_run(first.add(Span::<L>::distance(item)), batch.address(item), L::RUN);
                }
            } else {
                put_each(self, span, batch, faults);
            }
        }
    }
}

impl<A: Output, B: Output> Output for Zip<A, B> {
    type Item = (A::Item, B::Item);
    type Current = Zip<A::Current, B::Current>;

    #[inline(always)]
    unsafe fn current(&self) -> Self::Current {
        // SAFETY: the caller's promise.
        unsafe { Zip(self.0.current(), self.1.current()) }
    }
}

impl<A: Output, B: Output> Sink<(A::Item, B::Item)> for Zip<A, B> {
    const STREAM: usize = max(A::STREAM, B::STREAM);

    #[inline(always)]
    unsafe fn put(&self, position: usize, (left, right): (A::Item, B::Item)) -> Result<(), Fault> {
        // SAFETY: `check_room` found the same room in both.
        unsafe { self.0.put(position, left).and(self.1.put(position, right)) }
    }

    #[inline(always)]
    unsafe fn put_all<L: Layout>(&self, span: Span<L>, batch: &Batch<(A::Item, B::Item), L>, faults: &mut Faults) {
        // SAFETY: as in `put`.
        unsafe {
            self.0.put_all(span, &batch.then(span, faults, |_, pair| Ok(Some(pair.0))), faults);
            self.1.put_all(span, &batch.then(span, faults, |_, pair| Ok(Some(pair.1))), faults);
        }
    }
}

struct Strided<W> {
    inner: W,
    start: usize,
    step: usize,
}

impl<W> Sealed for Strided<W> {}

impl<W: Output> Output for Strided<W> {
    type Item = W::Item;
    type Current = Stepped<W::Current>;

    #[inline(always)]
    unsafe fn current(&self) -> Self::Current {
        // SAFETY: the caller's promise.
        Stepped::forward(unsafe { self.inner.current() }, self.start, self.step)
    }
}

impl<W: Output> Sink<W::Item> for Strided<W> {
    #[inline(always)]
    unsafe fn put(&self, position: usize, item: W::Item) -> Result<(), Fault> {
        // SAFETY: the room counts only positions within the inner output, and the step is not zero.
        unsafe { self.inner.put(self.start + position * self.step, item) }
    }
}
