//! Where runs begin, for built-in kernels, which serve every type of key with one instance.

use crate::fault::Fault;
use crate::number::Format;
use crate::profile::Profile;
use crate::sealed::Sealed;
use crate::source::{Context, Slice, Source, View};
use crate::tile::{Batch, Layout, Span};

/// A view of whether each position begins a run. It compares keys of four bytes, or reads flags of one.
#[derive(Clone, Copy)]
pub struct Heads<'a> {
    bytes: Slice<'a, u8>,
    format: Format,
}

impl<'a> Heads<'a> {
    /// There are none if keys are not aligned.
    #[inline(always)]
    pub fn new(bytes: Slice<'a, u8>, format: Format) -> Self {
        let is_aligned = format.bytes() != 4 || bytes.items.addr().is_multiple_of(4);
        Self { bytes: bytes.slice_within(0..if is_aligned { bytes.len() } else { 0 }), format }
    }

    #[inline(always)]
    fn has_keys(self) -> bool {
        self.format.bytes() == 4
    }

    #[inline(always)]
    fn of_keys(self) -> impl View<Item = bool, Cursor = ()> {
        // SAFETY: it is read only if the bytes are aligned keys.
        let keys = unsafe { Slice::from_raw_parts(self.bytes.items.cast::<u32>(), self.bytes.len() / 4) };
        super::heads(keys, move |&left, &right| self.format.are_equal(left, right))
    }

    #[inline(always)]
    fn of_flags(self) -> impl View<Item = bool, Cursor = ()> {
        self.bytes.map(|flag| flag != 0)
    }
}

impl Sealed for Heads<'_> {}

impl View for Heads<'_> {}

impl Source for Heads<'_> {
    type Item = bool;
    type Cursor = ();
    const PROFILE: Profile = Profile { computes: true, ..Profile::contiguous(size_of::<u32>()) };

    #[inline(always)]
    fn extent(&self) -> usize {
        if self.has_keys() { self.bytes.len() / 4 } else { self.bytes.len() }
    }

    #[inline(always)]
    fn prefetch(&self, position: usize) {
        self.bytes.prefetch(if self.has_keys() { 4 * position } else { position });
    }

    #[inline(always)]
    unsafe fn read(&self, position: usize) -> Result<Option<bool>, Fault> {
        // SAFETY: the view has the same extent.
        unsafe { if self.has_keys() { self.of_keys().read(position) } else { self.of_flags().read(position) } }
    }

    #[inline(always)]
    unsafe fn load<L: Layout>(&self, span: Span<L>, (): &mut (), context: &mut Context) -> Batch<bool, L> {
        // SAFETY: as in `read`.
        let flags = unsafe {
            match self.has_keys() {
                true => packed(span, &self.of_keys().load(span, &mut (), context)),
                false => packed(span, &self.of_flags().load(span, &mut (), context)),
            }
        };
        Batch::from_fn(span, &mut context.faults, |item| Ok(Some(flags[item / 32] >> (item % 32) & 1 == 1)))
    }
}

/// The two ways meet in a few registers, and not in one for each item.
#[inline(always)]
fn packed<L: Layout>(span: Span<L>, batch: &Batch<bool, L>) -> [u32; 2] {
    let mut flags = [0; 2];
    for item in 0..L::ITEMS {
        flags[item / 32] |= u32::from(batch.get(span, item) == Some(true)) << (item % 32);
    }
    flags
}
