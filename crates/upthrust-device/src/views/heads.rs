//! Where runs begin, for built-in kernels, which serve every type of key with few instances.

use super::adjacent::heads;
use super::slice::Slice;
use crate::base::{Fault, Format, Number, Sealed, TileLayout, max};
use crate::coop::{Batch, Span};
use crate::protocol::{Context, Profile, Source, View, flat_positions, inputs};

/// A view of whether each position begins a run. It compares keys of the size of `H`. Bytes may be flags instead.
///
/// `NARROW_COST` is the bytes of registers that a kernel allows for each mark of one or two bytes.
#[derive(Clone, Copy)]
pub struct Heads<'a, H, const NARROW_COST: usize> {
    marks: Slice<'a, H>,
    format: Format,
    /// It is zero for flags. A flag then marks a head unless it equals zero, whatever came before it.
    mask: u32,
}

impl<'a, H: Number, const NARROW_COST: usize> Heads<'a, H, NARROW_COST> {
    /// The format is that of the keys.
    #[inline(always)]
    pub fn new(marks: Slice<'a, H>, format: Format, are_flags: bool) -> Self {
        Self { marks, format, mask: if are_flags { 0 } else { u32::MAX } }
    }

    #[inline(always)]
    fn view(self) -> impl View<Item = bool, Cursor = ()> {
        heads(self.marks, move |&left: &H, &right| match size_of::<H>() {
            1 => left.to_bits() as u32 & self.mask == right.to_bits() as u32,
            _ => self.format.are_equal_at_size(left, right),
        })
    }
}

impl<H, const NARROW_COST: usize> Sealed for Heads<'_, H, NARROW_COST> {}

impl<H: Number, const NARROW_COST: usize> View for Heads<'_, H, NARROW_COST> {}

impl<H: Number, const NARROW_COST: usize> Source for Heads<'_, H, NARROW_COST> {
    type Item = bool;
    type Cursor = ();
    const PROFILE: Profile = Profile {
        computes: true,
        shuffles: true,
        loaded: if size_of::<H>() <= 2 { NARROW_COST } else { size_of::<H>() },
        // Bytes come in runs as long as words do, which is how the kernels' shapes were tuned.
        ..Profile::contiguous(max(size_of::<H>(), 4))
    };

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
        unsafe { self.view().read(position) }
    }

    #[inline(always)]
    unsafe fn load<L: TileLayout>(&self, span: Span<L>, (): &mut (), context: &mut Context) -> Batch<bool, L> {
        // SAFETY: as in `read`.
        unsafe { self.view().load(span, &mut (), context) }
    }
}
