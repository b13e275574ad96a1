//! Stages: a source followed by something done to each of its items.

use core::ops::Range;

use super::{Context, Source, Value, View};
use crate::fault::{Cause, Fault, Faults};
use crate::plan::{Engine, Prepare, Work};
use crate::profile::Profile;
use crate::sealed::Sealed;
use crate::sink::Sink;
use crate::tile::{Batch, Layout, Span};

/// What a stage does to an item.
pub trait Step<In>: Value {
    type Out: Value;
    const FALLIBLE: bool = false;
    const FILTERS: bool = false;

    fn apply(&self, position: usize, item: In) -> Result<Option<Self::Out>, Cause>;
}

/// A step that drops no item.
pub trait OneToOne {}

#[derive(Clone, Copy)]
pub struct Mapping<F>(pub(super) F);

impl<F> OneToOne for Mapping<F> {}

impl<In, Out: Value, F: Fn(In) -> Out + Value> Step<In> for Mapping<F> {
    type Out = Out;

    #[inline(always)]
    fn apply(&self, _: usize, item: In) -> Result<Option<Out>, Cause> {
        Ok(Some(self.0(item)))
    }
}

/// A map that also sees the position.
#[derive(Clone, Copy)]
pub struct Placing<F>(pub(crate) F);

impl<F> OneToOne for Placing<F> {}

impl<In, Out: Value, F: Fn(usize, In) -> Out + Value> Step<In> for Placing<F> {
    type Out = Out;

    #[inline(always)]
    fn apply(&self, position: usize, item: In) -> Result<Option<Out>, Cause> {
        Ok(Some(self.0(position, item)))
    }
}

#[derive(Clone, Copy)]
pub struct TryMapping<F>(pub(super) F);

impl<F> OneToOne for TryMapping<F> {}

impl<In, Out: Value, F: Fn(In) -> Result<Out, Cause> + Value> Step<In> for TryMapping<F> {
    type Out = Out;
    const FALLIBLE: bool = true;

    #[inline(always)]
    fn apply(&self, _: usize, item: In) -> Result<Option<Out>, Cause> {
        self.0(item).map(Some)
    }
}

#[derive(Clone, Copy)]
pub struct Filtering<F>(pub(super) F);

impl<In, Out: Value, F: Fn(In) -> Option<Out> + Value> Step<In> for Filtering<F> {
    type Out = Out;
    const FILTERS: bool = true;

    #[inline(always)]
    fn apply(&self, _: usize, item: In) -> Result<Option<Out>, Cause> {
        Ok(self.0(item))
    }
}

/// Implements the methods of `Source` that concern positions and rows, by asking the source in a field.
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
        fn prefetch_row(&self, row: usize) {
            self.$field.prefetch_row(row);
        }

        #[inline(always)]
        fn approach(&self, origin: usize, len: u32, cursor: &mut Self::Cursor) -> bool {
            self.$field.approach(origin, len, cursor)
        }
    };
}
pub(crate) use same_positions_as;

/// Implements all the methods of `Source` that concern only shape, in the same way.
macro_rules! same_shape_as {
    ($field:tt) => {
        $crate::source::same_positions_as!($field);

        #[inline(always)]
        fn check(&self) -> Result<(), Fault> {
            self.$field.check()
        }

        #[inline(always)]
        fn prepare(&mut self, preparer: &mut impl Prepare) {
            self.$field.prepare(preparer);
        }

        #[inline(always)]
        fn prefetch(&self, position: usize) {
            self.$field.prefetch(position);
        }
    };
}
pub(crate) use same_shape_as;

/// A source followed by a step.
#[derive(Clone, Copy)]
#[must_use = "a source does nothing until a pipeline returns it"]
pub struct Stage<S, F> {
    source: S,
    step: F,
}

impl<S: Source, F: Step<S::Item>> Stage<S, F> {
    #[inline(always)]
    pub(crate) fn new(source: S, step: F) -> Self {
        Self { source, step }
    }

    #[inline(always)]
    fn apply(&self, position: usize, item: S::Item) -> Result<Option<F::Out>, Fault> {
        self.step.apply(position, item).map_err(|cause| Fault::new(cause, position))
    }
}

impl<S, F> Sealed for Stage<S, F> {}

impl<S: View, F: Step<S::Item> + OneToOne> View for Stage<S, F> {}

impl<S: Source, F: Step<S::Item>> Source for Stage<S, F> {
    type Item = F::Out;
    type Cursor = S::Cursor;
    const PROFILE: Profile = S::PROFILE
        .and(Profile { fallible: F::FALLIBLE, filters: F::FILTERS, computes: true, ..Profile::GENERATED })
        .yielding::<F::Out>();
    const HAS_KERNELS: bool = S::HAS_KERNELS && !F::FALLIBLE && !F::FILTERS;

    same_shape_as!(source);

    fn table_bytes(len: usize) -> usize {
        S::table_bytes(len)
    }

    #[inline(always)]
    unsafe fn run_table_kernel(engine: &mut impl Engine, Work { source, range, launch }: Work<Self>) {
        // SAFETY: the caller's promise.
        unsafe { S::run_table_kernel(engine, Work { source: source.source, range, launch }) }
    }

    #[inline(always)]
    unsafe fn run_main_kernel(engine: &mut impl Engine, work: Work<Self>, sink: &impl Sink<F::Out>) {
        let Work { source: Self { source, step }, range, launch } = work;
        // SAFETY: the caller's promise.
        unsafe { S::run_main_kernel(engine, Work { source, range, launch }, &StepSink(step, sink)) }
    }

    #[inline(always)]
    unsafe fn read(&self, position: usize) -> Result<Option<F::Out>, Fault> {
        // SAFETY: the inner source has the same extent.
        match unsafe { self.source.read(position) }? {
            Some(item) => self.apply(position, item),
            None => Ok(None),
        }
    }

    #[inline(always)]
    unsafe fn walk(&self, range: Range<usize>, mut visit: impl FnMut(usize, F::Out)) -> Faults {
        let mut faults = Faults::default();
        let apply = |position, item| {
            if let Some(Some(item)) = faults.sift(self.apply(position, item)) {
                visit(position, item);
            }
        };
        // SAFETY: as in `read`.
        unsafe { self.source.walk(range, apply) }.and(faults)
    }

    #[inline(always)]
    unsafe fn load<L: Layout>(&self, span: Span<L>, cursor: &mut S::Cursor, context: &mut Context) -> Batch<F::Out, L> {
        // SAFETY: as in `read`.
        let batch = unsafe { self.source.load(span, cursor, context) };
        batch.then(
            span,
            &mut context.faults,
            #[inline(always)]
            |position, item| self.apply(position, item),
        )
    }
}

/// A step that neither fails nor filters, done on the way to a sink.
struct StepSink<'a, F, K>(F, &'a K);

impl<T: Copy, F: Step<T>, K: Sink<F::Out>> Sink<T> for StepSink<'_, F, K> {
    #[inline(always)]
    unsafe fn put(&self, position: usize, item: T) -> Result<(), Fault> {
        let Ok(Some(item)) = self.0.apply(position, item) else { return Ok(()) };
        // SAFETY: the caller's promise.
        unsafe { self.1.put(position, item) }
    }
}

/// A view with an item for every position of a source, made from `None` where the source has nothing.
#[derive(Clone, Copy)]
pub struct Densified<S, F>(pub(crate) S, pub(crate) F);

impl<S, F> Sealed for Densified<S, F> {}

impl<S: Source, U: Value, F: Fn(Option<S::Item>) -> U + Value> View for Densified<S, F> {}

impl<S: Source, U: Value, F: Fn(Option<S::Item>) -> U + Value> Source for Densified<S, F> {
    type Item = U;
    type Cursor = S::Cursor;
    const PROFILE: Profile = Profile { filters: false, ..S::PROFILE }.yielding::<U>();

    same_shape_as!(0);

    #[inline(always)]
    unsafe fn read(&self, position: usize) -> Result<Option<U>, Fault> {
        // SAFETY: the inner source has the same extent.
        Ok(Some(self.1(unsafe { self.0.read(position) }?)))
    }

    #[inline(always)]
    unsafe fn walk(&self, range: Range<usize>, mut visit: impl FnMut(usize, U)) -> Faults {
        let (mut next, end) = (range.start, range.end);
        let fill_up_to = |position, item| {
            (next..position).for_each(|gap| visit(gap, self.1(None)));
            visit(position, self.1(Some(item)));
            next = position + 1;
        };
        // SAFETY: as in `read`.
        let faults = unsafe { self.0.walk(range, fill_up_to) };
        (next..end).for_each(|gap| visit(gap, self.1(None)));
        faults
    }

    #[inline(always)]
    unsafe fn load<L: Layout>(&self, span: Span<L>, cursor: &mut S::Cursor, context: &mut Context) -> Batch<U, L> {
        // SAFETY: as in `read`.
        let batch = unsafe { self.0.load(span, cursor, context) };
        Batch::from_fn(
            span,
            &mut context.faults,
            #[inline(always)]
            |item| Ok(Some(self.1(batch.get(span, item)))),
        )
    }
}
