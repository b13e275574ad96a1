//! The mutable views that a pipeline takes as arguments.

use core::marker::PhantomData;
use core::mem::offset_of;

use super::adaptors::{Stepped, Zip};
use super::layout::Layout;
use super::slice::Slice;
use crate::arch;
use crate::base::{Fault, Faults, Item, Sealed, TileLayout, Value, max};
use crate::coop::{Batch, Span};
use crate::protocol::{Arguments, Launch, Role, Sink, Source, View, holds_items, put_each};
use crate::views::layout::view::LaidOut;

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

    /// How many items it takes, unless its shapes are unsound.
    #[doc(hidden)]
    #[inline(always)]
    fn room(&self) -> Result<usize, Fault> {
        // SAFETY: nothing is read.
        let current = unsafe { self.current() };
        current.check().map(|()| current.extent())
    }

    /// The same, where [`room`](Self::room) is known to succeed.
    #[doc(hidden)]
    #[inline(always)]
    fn len_if_sound(&self) -> usize {
        // SAFETY: nothing is read.
        unsafe { self.current() }.extent()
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
    fn at(self, layout: Layout) -> impl Output<Item = Self::Item> {
        LaidOut(self, layout)
    }
}

/// A pipeline's view of a device slice that it writes to; see [`Output`]. The caller passes a `&mut DeviceSlice<T>`.
#[derive(Debug)]
#[repr(C)]
pub struct SliceMut<'a, T> {
    pub(crate) items: *mut T,
    len: usize,
    borrow: PhantomData<&'a mut ()>,
}

// SAFETY: it is an exclusive borrow of items.
unsafe impl<T: Send> Send for SliceMut<'_, T> {}
// SAFETY: writing through a shared reference is unsafe.
unsafe impl<T: Send> Sync for SliceMut<'_, T> {}

impl<T: Value> SliceMut<'_, T> {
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

impl<T: Value> Sink<T> for SliceMut<'_, T> {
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
        unsafe { arch::write_item(self.items.wrapping_add(position), item) };
        Ok(())
    }

    #[inline(always)]
    unsafe fn put_all<L: TileLayout>(&self, span: Span<L>, batch: &Batch<T, L>, faults: &mut Faults) {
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

impl<T: Copy, U: Copy, A: Sink<T>, B: Sink<U>> Sink<(T, U)> for Zip<A, B> {
    const STREAM: usize = max(A::STREAM, B::STREAM);
    const COLUMNS: usize = A::COLUMNS + B::COLUMNS;

    #[inline(always)]
    unsafe fn put(&self, position: usize, (left, right): (T, U)) -> Result<(), Fault> {
        // SAFETY: `room` found the same room in both.
        unsafe { self.0.put(position, left).and(self.1.put(position, right)) }
    }

    #[inline(always)]
    unsafe fn put_all<L: TileLayout>(&self, span: Span<L>, batch: &Batch<(T, U), L>, faults: &mut Faults) {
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

// SAFETY: it is a `repr(C)` pointer and length. It has no way to read an item, so there is nothing to conceal.
unsafe impl<T: Item> Arguments for SliceMut<'_, T> {
    holds_items!(T);
}

/// One member of each item of an array, as a sink.
pub struct Member<T> {
    first: *mut T,
    stride_bytes: usize,
}

// SAFETY: writing through it is unsafe.
unsafe impl<T: Send> Send for Member<T> {}
// SAFETY: as above.
unsafe impl<T: Send> Sync for Member<T> {}

impl<A: Value> Member<A> {
    /// The sinks for the halves of a stage's pairs. A spill holds whole pairs, and a result has a column for each half.
    ///
    /// # Safety
    /// The stage must accept only [`Accepts::Memory`], so that its output is one of those two.
    #[inline(always)]
    pub unsafe fn halves<B: Value>(launch: &Launch, role: Role) -> (Self, Member<B>) {
        let [first, second, ..] = launch.columns;
        let member = |offset| first.wrapping_add(offset);
        let (places, strides) = match role {
            Role::Items(..) => {
                ([member(offset_of!((A, B), 0)), member(offset_of!((A, B), 1))], [size_of::<(A, B)>(); 2])
            }
            _ => ([first, second], [size_of::<A>(), size_of::<B>()]),
        };
        (
            Self { first: places[0].cast(), stride_bytes: strides[0] },
            Member { first: places[1].cast(), stride_bytes: strides[1] },
        )
    }
}

impl<T: Value> Sink<T> for Member<T> {
    #[inline(always)]
    unsafe fn put(&self, position: usize, item: T) -> Result<(), Fault> {
        // SAFETY: the position is within the array, and this thread's.
        unsafe { arch::write(self.first.wrapping_byte_add(position * self.stride_bytes), item) };
        Ok(())
    }
}
