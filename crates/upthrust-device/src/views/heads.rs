//! Where runs begin, for built-in kernels, which serve every type of key with two instances.

use super::adjacent::heads;
use super::slice::Slice;
use super::steps::Stages;
use crate::base::{Fault, Format, Number, Sealed, TileLayout};
use crate::coop::{Batch, Span};
use crate::protocol::{Context, Profile, Source, View, flat_positions, inputs};

/// A view of whether each position begins a run. It compares keys if `H` is `u32`, and reads flags if it is `u8`.
#[derive(Clone, Copy)]
pub struct Heads<'a, H> {
    marks: Slice<'a, H>,
    format: Format,
}

impl<'a, H: Number> Heads<'a, H> {
    const HAS_KEYS: bool = size_of::<H>() == 4;

    /// The format is that of the keys.
    #[inline(always)]
    pub fn new(marks: Slice<'a, H>, format: Format) -> Self {
        Self { marks, format }
    }

    #[inline(always)]
    fn of_keys(self) -> impl View<Item = bool, Cursor = ()> {
        heads(self.marks, move |&left, &right| self.format.are_equal(left, right))
    }

    #[inline(always)]
    fn of_flags(self) -> impl View<Item = bool, Cursor = ()> {
        self.marks.map(|flag| flag.to_bits() != 0)
    }
}

impl<H> Sealed for Heads<'_, H> {}

impl<H: Number> View for Heads<'_, H> {}

impl<H: Number> Source for Heads<'_, H> {
    type Item = bool;
    type Cursor = ();
    /// The kernels' shapes were tuned with this, for flags as for keys.
    const PROFILE: Profile = Profile { computes: true, shuffles: true, ..Profile::contiguous(size_of::<u32>()) };

    inputs!();
    flat_positions!();

    #[inline(always)]
    fn extent(&self) -> usize {
        self.marks.len()
    }

    #[inline(always)]
    fn prefetch(&self, position: usize) {
        self.marks.prefetch(position);
    }

    #[inline(always)]
    unsafe fn read(&self, position: usize) -> Result<Option<bool>, Fault> {
        // SAFETY: the view has the same extent.
        unsafe { if Self::HAS_KEYS { self.of_keys().read(position) } else { self.of_flags().read(position) } }
    }

    #[inline(always)]
    unsafe fn load<L: TileLayout>(&self, span: Span<L>, (): &mut (), context: &mut Context) -> Batch<bool, L> {
        // SAFETY: as in `read`.
        unsafe {
            match Self::HAS_KEYS {
                true => self.of_keys().load(span, &mut (), context),
                false => self.of_flags().load(span, &mut (), context),
            }
        }
    }
}
