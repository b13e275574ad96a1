//! What `#[derive(Record)]` tells the library about a struct. All work on tables is a conversion of each column.

use core::marker::PhantomData;

use crate::base::{Item, Value};
use crate::protocol::{ColumnAddresses, Sink, Step};
use crate::views::columns::Columns;
use crate::views::slice::Slice;
use crate::views::steps::Mapping;

/// A struct that can be the row of a [`Table`](super::Table). Derive it; its members may change in any release.
///
/// # Safety
/// `convert` must take each field once, in a fixed order, and `Slices` must be a `repr(C)` struct of nothing else.
#[diagnostic::on_unimplemented(message = "`{Self}` cannot be the row of a table", note = "derive `Record` for it")]
pub unsafe trait Record: Value + 'static {
    /// A struct with the same fields, each of which is a column. The derive names it: `Order` gets `OrderColumns`.
    type Columns<S: Storage>;
    /// The same as `Columns<InPipeline>`, which is known here to be `Copy`.
    #[doc(hidden)]
    type Slices<'a>: Value;
    /// The types of the fields.
    #[doc(hidden)]
    type Tuple: Value;
    /// What to convert in order to make columns afresh.
    #[doc(hidden)]
    const NOTHING: Self::Columns<Nothing>;

    #[doc(hidden)]
    fn convert<C: Convert<Self>>(
        columns: &Self::Columns<C::From>,
        how: &mut C,
    ) -> Result<Self::Columns<C::To>, C::Error>;
    #[doc(hidden)]
    fn from_fields(fields: Self::Columns<OneRow>) -> Self;
    #[doc(hidden)]
    fn into_tuple(self) -> Self::Tuple;
    #[doc(hidden)]
    fn into_slices(columns: Self::Columns<InPipeline<'_>>) -> Self::Slices<'_>;
    #[doc(hidden)]
    fn as_columns<'a, 'b>(slices: &'b Self::Slices<'a>) -> &'b Self::Columns<InPipeline<'a>>;
}

/// A way to hold columns.
pub trait Storage {
    /// What holds a column of `T`.
    type Column<T: Item>;
}

/// Makes one kind of column from another, for each field of `R`.
pub trait Convert<R> {
    /// What it is given.
    type From: Storage;
    /// What it makes.
    type To: Storage;
    /// Why it may fail.
    type Error;

    /// Converts the column of the field that `field` reads.
    fn column<T: Item>(
        &mut self,
        column: &<Self::From as Storage>::Column<T>,
        field: impl Fn(&R) -> T,
    ) -> Result<<Self::To as Storage>::Column<T>, Self::Error>;
}

/// No columns at all.
pub enum Nothing {}

impl Storage for Nothing {
    type Column<T: Item> = ();
}

/// One item of each column.
pub enum OneRow {}

impl Storage for OneRow {
    type Column<T: Item> = T;
}

/// Columns as a pipeline has them, each a [`Slice`].
pub struct InPipeline<'a>(PhantomData<&'a ()>);

impl<'a> Storage for InPipeline<'a> {
    type Column<T: Item> = Slice<'a, T>;
}

/// Marks an item that is stored as a column for each of its fields. `M` is the marker of their tuple.
pub struct Fields<M>(M);

#[diagnostic::do_not_recommend]
impl<R: Record<Tuple: Columns<M>>, M> Columns<Fields<M>> for R {
    const COUNT: usize = R::Tuple::COUNT;

    #[inline(always)]
    unsafe fn sink(columns: &ColumnAddresses, at: usize, first: usize) -> impl Sink<Self> + use<R, M> {
        // SAFETY: the caller's promise, since the columns of a record are those of its tuple.
        Mapping(R::into_tuple).before(unsafe { R::Tuple::sink(columns, at, first) })
    }
}
