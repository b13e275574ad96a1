//! Indices and counts whose type is known only at run time, so that one built-in kernel serves all ten.

use super::slice::Slice;
use super::steps::Stages;
use crate::base::{Fault, Format, Number, Sealed, TileLayout};
use crate::coop::{Batch, Span};
use crate::protocol::{Context, Profile, Source, View, flat_positions, inputs};

/// A view of integers as `usize`. Negative ones wrap, and so are out of any range.
#[derive(Clone, Copy)]
pub struct Integers<'a> {
    bytes: Slice<'a, u8>,
    format: Format,
}

/// Evaluates an expression with `$view` bound to the integers, read at their own width.
macro_rules! at_own_width {
    ($integers:ident, $view:ident => $work:expr) => {
        at_own_width!($integers, $view => $work, 1 => u8, 2 => u16, 4 => u32, _ => u64)
    };
    ($integers:ident, $view:ident => $work:expr, $($bytes:pat => $unsigned:ty),*) => {
        match 1 << Self::shift($integers.format) {
            $($bytes => {
                let $view = $integers.widened::<$unsigned>();
                $work
            })*
        }
    };
}

impl<'a> Integers<'a> {
    /// The integers of that format in the bytes. There are none if the bytes are not aligned for them.
    #[inline(always)]
    pub fn new(bytes: Slice<'a, u8>, format: Format) -> Self {
        let is_aligned = bytes.items.addr() & ((1 << Self::shift(format)) - 1) == 0;
        Self { bytes: bytes.slice_within(0..if is_aligned { bytes.len() } else { 0 }), format }
    }

    /// The integer at a position, if there is one.
    #[inline(always)]
    pub fn get(self, position: usize) -> Option<usize> {
        // SAFETY: the position is in range, and `get` has refused to read on the host what is the device's.
        self.bytes.get(0).filter(|_| position < self.extent()).and_then(|_| unsafe { self.read(position) }.ok()?)
    }

    #[inline(always)]
    fn shift(format: Format) -> u32 {
        (format.bytes() | 8).trailing_zeros()
    }

    #[inline(always)]
    fn widened<T: Number>(self) -> impl View<Item = usize, Cursor = ()> {
        // SAFETY: `T` has the size of the format, for which the bytes are aligned.
        let unsigned = unsafe { Slice::from_raw_parts(self.bytes.items.cast::<T>(), self.extent()) };
        unsigned.map(move |bits| self.format.extend(bits) as usize)
    }
}

impl Sealed for Integers<'_> {}

impl View for Integers<'_> {}

impl Source for Integers<'_> {
    type Item = usize;
    type Cursor = ();
    const PROFILE: Profile = Profile { stream: size_of::<u32>(), ..Profile::contiguous(size_of::<usize>()) };

    inputs!();
    flat_positions!();

    #[inline(always)]
    fn extent(&self) -> usize {
        self.bytes.len() >> Self::shift(self.format)
    }

    #[inline(always)]
    fn prefetch(&self, position: usize) {
        self.bytes.prefetch(position << Self::shift(self.format));
    }

    #[inline(always)]
    unsafe fn read(&self, position: usize) -> Result<Option<usize>, Fault> {
        // SAFETY: the view has the same extent.
        at_own_width!(self, view => unsafe { view.read(position) })
    }

    #[inline(always)]
    unsafe fn load<L: TileLayout>(&self, span: Span<L>, (): &mut (), context: &mut Context) -> Batch<usize, L> {
        // SAFETY: as in `read`.
        at_own_width!(self, view => unsafe { view.load(span, &mut (), context) })
    }
}
