//! The stage that looks each item up in other views. Gathers, searches and the items of nested loops are all this.

use core::marker::PhantomData;
use core::ops::Range;

use super::stage::passing_on;
use crate::base::{Fault, Faults, Sealed, TileLayout, Value};
use crate::coop::{Batch, Span};
use crate::protocol::{Context, Place, Profile, Ready, Schedule, Source, Stop, View, inputs, same_positions_as};

/// The views that a [`Lookup`] reads at any position.
pub trait Tables: Value {
    const PROFILE: Profile;

    fn prepare<At: Place>(&mut self, on: &mut impl Schedule) -> Result<(), Stop>;

    fn check(&self) -> Result<(), Fault>;
}

/// One source.
#[derive(Clone, Copy)]
pub struct One<S>(pub S);

impl<S: Source> Tables for One<S> {
    const PROFILE: Profile = S::PROFILE;

    inputs!([0]: S);
}

/// Two views of any lengths.
#[derive(Clone, Copy)]
pub struct Both<A, B>(pub A, pub B);

impl<A: View, B: View> Tables for Both<A, B> {
    const PROFILE: Profile = A::PROFILE.and(B::PROFILE);

    inputs!([0]: A, [1]: B);
}

/// How a [`Lookup`] answers for each item of its view `N`.
pub trait Query<T: Tables, N: View>: Value {
    type Answer: Value;

    /// The profile of the whole lookup.
    const PROFILE: Profile;

    /// The view to ask about, once the lengths of the tables are known.
    #[inline(always)]
    fn renew(&self, _tables: &T, questions: N) -> N {
        questions
    }

    fn answer(&self, tables: Ready<T>, position: usize, question: N::Item) -> Result<Option<Self::Answer>, Fault>;
}

/// The answer to a query, for each item of a view.
#[derive(Clone, Copy)]
pub struct Lookup<T, N, Q> {
    pub tables: T,
    pub questions: N,
    pub query: Q,
}

/// The place after the kernels that prepare some tables.
pub struct AfterTables<At, T>(PhantomData<(At, T)>);

impl<At: Place, T: Tables> Place for AfterTables<At, T> {
    const KERNEL: u32 = At::KERNEL + T::PROFILE.kernels;
}

impl<T: Tables, N: View, Q: Query<T, N>> Lookup<T, N, Q> {
    /// # Safety
    /// The lookup must be ready to read.
    #[inline(always)]
    unsafe fn answer(&self, position: usize, question: N::Item) -> Result<Option<Q::Answer>, Fault> {
        // SAFETY: the tables are prepared and checked with the lookup.
        self.query.answer(unsafe { Ready::new(&self.tables) }, position, question)
    }

    /// # Safety
    /// As for `answer`.
    #[inline(always)]
    unsafe fn answering(&self) -> impl Fn(usize, N::Item) -> Result<Option<Q::Answer>, Fault> {
        // SAFETY: the caller's promise.
        |position, question| unsafe { self.answer(position, question) }
    }
}

impl<T, N, Q> Sealed for Lookup<T, N, Q> {}
impl<T: Tables, N: View, Q: Query<T, N>> View for Lookup<T, N, Q> {}

impl<T: Tables, N: View, Q: Query<T, N>> Source for Lookup<T, N, Q> {
    type Item = Q::Answer;
    type Cursor = N::Cursor;

    const PROFILE: Profile = Q::PROFILE;

    same_positions_as!(questions);

    #[inline(always)]
    fn prepare<At: Place>(&mut self, on: &mut impl Schedule) -> Result<(), Stop> {
        self.tables.prepare::<At>(on)?;
        self.questions = self.query.renew(&self.tables, self.questions);
        self.questions.prepare::<AfterTables<At, T>>(on)
    }

    #[inline(always)]
    fn check(&self) -> Result<(), Fault> {
        self.tables.check().and(self.questions.check())
    }

    #[inline(always)]
    unsafe fn read(&self, position: usize) -> Result<Option<Q::Answer>, Fault> {
        // SAFETY: the questions have the same extent.
        unsafe { self.questions.read(position)?.map_or(Ok(None), |question| self.answer(position, question)) }
    }

    #[inline(always)]
    unsafe fn walk(&self, range: Range<usize>, visit: impl FnMut(usize, Q::Answer)) -> Faults {
        let mut faults = Faults::default();
        // SAFETY: as in `read`.
        unsafe { self.questions.walk(range, passing_on(self.answering(), &mut faults, visit)) }.and(faults)
    }

    #[inline(always)]
    unsafe fn walk_row(&self, row: usize, visit: impl FnMut(usize, Q::Answer)) -> Faults {
        let mut faults = Faults::default();
        // SAFETY: the questions have the same rows.
        unsafe { self.questions.walk_row(row, passing_on(self.answering(), &mut faults, visit)) }.and(faults)
    }

    #[inline(always)]
    unsafe fn load<L: TileLayout>(
        &self,
        span: Span<L>,
        cursor: &mut N::Cursor,
        context: &mut Context,
    ) -> Batch<Q::Answer, L> {
        // SAFETY: as in `read`.
        unsafe {
            self.questions.load(span, cursor, context).then(
                span,
                &mut context.faults,
                #[inline(always)]
                |position, question| self.answer(position, question),
            )
        }
    }
}

impl<'a, S> Ready<'a, One<S>> {
    /// The one source, which is ready if the tables are.
    #[inline(always)]
    pub fn only(self) -> Ready<'a, S> {
        // SAFETY: preparing and checking the tables does just that to their source.
        unsafe { Ready::new(&self.inner().0) }
    }
}
