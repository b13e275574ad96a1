//! A pipeline's arguments, laid out alike on the host and the GPU.

use super::Census;
use crate::base::Item;

/// One argument and the rest. A tuple would not do: its layout is unspecified.
#[repr(C)]
pub struct Pack<Head, Tail>(pub Head, pub Tail);

/// What can be passed to a kernel.
///
/// # Safety
/// The type must have the same layout on both sides, and a bitwise copy of it must need no clean-up.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an argument of a pipeline",
    note = "arguments are `Slice`, `SliceMut`, `Rows`, `Segments`, `Tree`, `bool` or a `bytemuck::Pod` type"
)]
pub unsafe trait Arguments: Send + Sync + Sized {
    /// The same shapes with no memory behind them, for running the pipeline's body on the host.
    fn concealed(self) -> Self {
        self
    }

    /// The same value, in which what is true of every argument is written as a constant, for the compiler to use.
    #[inline(always)]
    fn received(self) -> Self {
        self
    }

    /// Notes each type of the user's that it holds or points to.
    fn note_types(census: &mut impl Census);
}

/// Implements [`Arguments::note_types`] for an argument that holds items of these types.
macro_rules! holds_items {
    ($($item:ty),*) => {
        #[inline(always)]
        fn note_types(_census: &mut impl $crate::protocol::Census) {
            $(_census.note::<$item>();)*
        }
    };
}
pub(crate) use holds_items;

// SAFETY: an item is plain bytes with a fixed layout.
unsafe impl<T: Item> Arguments for T {
    holds_items!(T);
}

// SAFETY: it is `repr(C)`, and so are its parts.
unsafe impl<Head: Arguments, Tail: Arguments> Arguments for Pack<Head, Tail> {
    fn concealed(self) -> Self {
        Self(self.0.concealed(), self.1.concealed())
    }

    #[inline(always)]
    fn received(self) -> Self {
        Self(self.0.received(), self.1.received())
    }

    #[inline(always)]
    fn note_types(census: &mut impl Census) {
        Head::note_types(census);
        Tail::note_types(census);
    }
}
