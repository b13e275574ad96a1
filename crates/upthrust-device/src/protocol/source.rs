//! What a source must do.
//!
//! A source is a range of positions, each of which gives an item, nothing (it was filtered out) or a fault. Its
//! positions are grouped in rows, one for each round of its outermost loop. It is used in three steps:
//!
//! 1. `prepare` runs the earlier stages that it reads from, such as a sort, or the scan of an `expand`'s sizes.
//! 2. `check` says whether the shapes agree. From then on the source is held in a [`Checked`](super::Checked) or a
//!    [`Ready`](super::Ready), whose methods are safe.
//! 3. A kernel reads it: one position at a time (`read`), a range in order on the CPU (`walk`), or a warp's share of a
//!    tile (`load`). The last two are quicker forms of `read`, which a source may leave out.
//!
//! The methods that describe positions have no defaults, since a forgotten one would silently lose rows or speed. A
//! source either has those of another (`same_positions_as!`), or has no rows (`flat_positions!`), or writes its own.

use core::ops::Range;

use super::{Accepts, Length, Place, Profile, Schedule, Sink, Spill, Step, Stop, Target};
use crate::arch;
use crate::base::{Fault, Faults, Sealed, TileLayout, Value};
use crate::coop::{Batch, Span};

/// What a warp brings to a `load`.
pub struct Context {
    pub faults: Faults,
    /// The address of shared memory that the warp may use until the `load` returns.
    pub workspace: u32,
}

/// Describes the plan by which a source writes all its items, where that is better than reading them one by one.
#[derive(Clone, Copy, Debug)]
pub struct OwnPlan {
    /// How many kernels it has, with those that prepare its input.
    pub kernels: u32,
    /// How many spills preparing its input leaves.
    pub spills: usize,
    pub length: Length,
    pub accepts: Accepts,
}

impl OwnPlan {
    /// The plan, if there is one and it accepts that much.
    pub const fn accepting(plan: Option<Self>, needs: Accepts) -> Option<Self> {
        match plan {
            Some(own) if own.accepts as u8 >= needs as u8 => plan,
            _ => None,
        }
    }
}

/// A lazy sequence of items, built like an [`Iterator`] and run by a back end. A pipeline that returns one yields its
/// items, in order. Its methods are those of [`Stages`](crate::prelude::Stages), [`Adaptors`](crate::prelude::Adaptors),
/// [`Runs`](crate::prelude::Runs), [`Ordered`](crate::prelude::Ordered), [`Summaries`](crate::prelude::Summaries),
/// [`Aggregates`](crate::prelude::Aggregates), [`Selections`](crate::prelude::Selections) and [`Endings`](crate::prelude::Endings).
///
/// Any stage may follow any other. Stages are fused where they can be, and otherwise go through pooled scratch.
///
/// Closures should be pure, and are only given real items. The order of their calls is unspecified.
///
/// ```
/// use upthrust::prelude::*;
///
/// #[pipeline]
/// fn squares_above(numbers: Slice<u32>, floor: u32) -> impl Source<Item = u32> {
///     numbers.map(|n| n * n).filter(move |&square| square > floor)
/// }
///
/// let numbers = upthrust::DeviceVec::from_slice(&upthrust::Device::cpu(), &[3, 1, 4])?;
/// assert_eq!(squares_above(&numbers, 5).collect()?.to_vec()?, [9, 16]);
/// # Ok::<(), upthrust::Error>(())
/// ```
#[must_use = "a source does nothing until a pipeline returns it"]
pub trait Source: Value + Sealed {
    /// The type of the items.
    type Item: Value;

    /// What a warp remembers from one span to the next.
    #[doc(hidden)]
    type Cursor: Default;

    #[doc(hidden)]
    const PROFILE: Profile;

    /// The plan that `write` follows, if it has one.
    #[doc(hidden)]
    const PLAN: Option<OwnPlan> = None;

    /// Whether `load` gives the items beyond a span's end a value that a scan may take in.
    #[doc(hidden)]
    const IS_PADDED: bool = false;

    /// Runs the stages that it reads from, the innermost first. Their kernels are numbered from `At` on.
    #[doc(hidden)]
    fn prepare<At: Place>(&mut self, on: &mut impl Schedule) -> Result<(), Stop>;

    /// Finds what is wrong with the shapes, once prepared.
    #[doc(hidden)]
    fn check(&self) -> Result<(), Fault>;

    /// The number of positions, once prepared.
    #[doc(hidden)]
    fn extent(&self) -> usize;

    /// The number of rows, once prepared.
    #[doc(hidden)]
    fn row_count(&self) -> usize;

    /// The first position of a row. It never falls, and goes from zero to the extent.
    ///
    /// # Safety
    /// As for `read`, with a row up to and including the count.
    #[doc(hidden)]
    unsafe fn row_start(&self, row: usize) -> usize;

    /// The most consecutive spans that a warp should take, once prepared.
    #[doc(hidden)]
    fn spans_per_warp(&self) -> usize;

    /// Advances `cursor` to `origin`. Returns true unless `origin..origin + len` leaves an innermost loop, in which case
    /// the caller must not use the code that it has specialised for full spans.
    #[doc(hidden)]
    fn approach(&self, origin: usize, len: u32, cursor: &mut Self::Cursor) -> bool;

    /// Hints that a position within the extent will be read soon.
    #[doc(hidden)]
    fn prefetch(&self, position: usize);

    /// Hints that the start of a row will be read soon.
    #[doc(hidden)]
    fn prefetch_row(&self, row: usize);

    /// # Safety
    /// The source must be prepared and checked, its memory must be this processor's, and the position must be within
    /// its extent.
    #[doc(hidden)]
    unsafe fn read(&self, position: usize) -> Result<Option<Self::Item>, Fault>;

    /// # Safety
    /// As for `read`.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn walk(&self, range: Range<usize>, mut visit: impl FnMut(usize, Self::Item)) -> Faults {
        let mut faults = Faults::default();
        for position in range {
            // SAFETY: the caller's promise.
            if let Some(Some(item)) = faults.ok(unsafe { self.read(position) }) {
                visit(position, item);
            }
        }
        faults
    }

    /// Walks all of one row.
    ///
    /// # Safety
    /// As for `read`, with a row below the count.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn walk_row(&self, row: usize, visit: impl FnMut(usize, Self::Item)) -> Faults {
        // SAFETY: the caller's promise.
        unsafe { self.walk(self.row_start(row)..self.row_start(row + 1), visit) }
    }

    /// # Safety
    /// As for `read`. The whole warp must call it, with spans in rising order for one cursor.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn load<L: TileLayout>(
        &self,
        span: Span<L>,
        _: &mut Self::Cursor,
        context: &mut Context,
    ) -> Batch<Self::Item, L> {
        Batch::from_fn(
            span,
            &mut context.faults,
            // SAFETY: the caller's promise.
            #[inline(always)]
            |item| unsafe { self.read(span.position(item)) },
        )
    }

    /// The identity of its scan's operator, if it has one and gives the same bits however operands are grouped.
    #[doc(hidden)]
    #[inline(always)]
    fn exact_identity(&self) -> Option<Self::Item> {
        None
    }

    /// In place of `prepare`, runs its own plan, which must accept the step.
    #[doc(hidden)]
    #[inline(always)]
    fn write<At: Place, Out: Value>(
        &mut self,
        _on: &mut impl Schedule,
        _step: impl Step<Self::Item, Out = Out>,
        _target: Target<impl Sink<Out>>,
    ) -> Result<Spill, Stop> {
        arch::trap("a source has no plan of its own")
    }
}

/// A [`Source`] that drops no item, so that its items can be matched up by position.
///
/// ```
/// use upthrust::prelude::*;
///
/// #[pipeline]
/// fn mirror_sums(numbers: Slice<i32>) -> impl View<Item = i32> {
///     numbers.zip(numbers.rev()).map(|(front, back)| front + back)
/// }
///
/// let numbers = upthrust::DeviceVec::from_slice(&upthrust::Device::cpu(), &[1, 2, 4])?;
/// assert_eq!(mirror_sums(&numbers).collect()?.to_vec()?, [5, 4, 5]);
/// # Ok::<(), upthrust::Error>(())
/// ```
pub trait View: Source {}

/// Implements the methods of [`Source`] that describe positions and rows, by asking the source in a field.
macro_rules! same_positions_as {
    ($field:tt) => {
        #[inline(always)]
        fn extent(&self) -> usize {
            self.$field.extent()
        }

        #[inline(always)]
        fn row_count(&self) -> usize {
            self.$field.row_count()
        }

        #[inline(always)]
        unsafe fn row_start(&self, row: usize) -> usize {
            // SAFETY: the caller's promise.
            unsafe { self.$field.row_start(row) }
        }

        #[inline(always)]
        fn spans_per_warp(&self) -> usize {
            self.$field.spans_per_warp()
        }

        #[inline(always)]
        fn approach(&self, origin: usize, len: u32, cursor: &mut Self::Cursor) -> bool {
            self.$field.approach(origin, len, cursor)
        }

        #[inline(always)]
        fn prefetch(&self, position: usize) {
            self.$field.prefetch(position);
        }

        #[inline(always)]
        fn prefetch_row(&self, row: usize) {
            self.$field.prefetch_row(row);
        }
    };
}

pub(crate) use same_positions_as;

/// Implements the methods of [`Source`] that describe rows, for a source in which each position is a row of its own.
macro_rules! flat_positions {
    () => {
        #[inline(always)]
        fn row_count(&self) -> usize {
            self.extent()
        }

        #[inline(always)]
        unsafe fn row_start(&self, row: usize) -> usize {
            row
        }

        #[inline(always)]
        fn spans_per_warp(&self) -> usize {
            Self::PROFILE.rows.spans_per_warp
        }

        #[inline(always)]
        fn approach(&self, _: usize, _: u32, _: &mut Self::Cursor) -> bool {
            true
        }

        #[inline(always)]
        fn prefetch_row(&self, _: usize) {}
    };
}

pub(crate) use flat_positions;

/// Implements `prepare` and `check` of a [`Source`] whose inputs are the sources in these fields, of these types. An
/// expression after them, of the source, checks whatever else must hold.
macro_rules! inputs {
    ($([$($field:tt)*]: $input:ty),* $(; |$this:ident| $more:expr)?) => {
        #[inline(always)]
        fn prepare<At: $crate::protocol::Place>(
            &mut self,
            _on: &mut impl $crate::protocol::Schedule,
        ) -> Result<(), $crate::protocol::Stop> {
            inputs!(@prepare self, _on, At; $([$($field)*]: $input),*);
            Ok(())
        }

        #[inline(always)]
        fn check(&self) -> Result<(), $crate::base::Fault> {
            $(self.$($field)*.check()?;)*
            $(let $this = self; $more?;)?
            Ok(())
        }
    };
    (@prepare $this:ident, $on:ident, $at:ty;) => {};
    (@prepare $this:ident, $on:ident, $at:ty; [$($field:tt)*]: $input:ty $(, $($rest:tt)*)?) => {
        $this.$($field)*.prepare::<$at>($on)?;
        inputs!(@prepare $this, $on, $crate::protocol::After<$at, $input>; $($($rest)*)?);
    };
}

pub(crate) use inputs;

/// Implements all of a [`Source`] that reads its items as the source in a field does, but for its profile and plan.
macro_rules! reads_as {
    ($field:tt: $inner:ty) => {
        type Item = <$inner as $crate::protocol::Source>::Item;
        type Cursor = <$inner as $crate::protocol::Source>::Cursor;

        $crate::protocol::same_positions_as!($field);

        #[inline(always)]
        unsafe fn read(&self, position: usize) -> Result<Option<Self::Item>, $crate::base::Fault> {
            // SAFETY: the field has the same extent.
            unsafe { self.$field.read(position) }
        }

        #[inline(always)]
        unsafe fn walk(
            &self,
            range: core::ops::Range<usize>,
            visit: impl FnMut(usize, Self::Item),
        ) -> $crate::base::Faults {
            // SAFETY: as in `read`.
            unsafe { self.$field.walk(range, visit) }
        }

        #[inline(always)]
        unsafe fn load<L: $crate::base::TileLayout>(
            &self,
            span: $crate::coop::Span<L>,
            cursor: &mut Self::Cursor,
            context: &mut $crate::protocol::Context,
        ) -> $crate::coop::Batch<Self::Item, L> {
            // SAFETY: as in `read`.
            unsafe { self.$field.load(span, cursor, context) }
        }
    };
}

pub(crate) use reads_as;
