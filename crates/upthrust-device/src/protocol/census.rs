//! Lists the types on whose layout the host's compilation of a pipeline and the GPU's must agree. The host sizes
//! buffers, scratch and tiles by its own, so a difference would make a kernel read or write out of bounds.

use super::{Arguments, Plan, Source};

/// Takes note of types. The GPU's build leaves their layouts in the PTX, and the host compares its own with those.
pub trait Census {
    /// Notes the size and the alignment of `T`.
    fn note<T>(&mut self);

    /// Notes a hash of the layouts of a source's items at every stage, and the widest of those items.
    fn note_stages<S: Source>(&mut self);
}

/// Notes the types of the pipeline with this body, in an order that is the same on both sides. Those that a user is
/// likely to know by name come first.
#[inline(always)]
pub fn take_census<A: Arguments, P: Plan>(census: &mut impl Census, _body: impl Fn(A) -> P) {
    A::note_types(census);
    census.note::<P::Item>();
    P::note_types(census);
}

/// Where a pipeline was defined, as numbers: a hash of its file's name, its line and its column. For one that a macro
/// defines, that is the outermost call of a macro, which tells the copies apart.
pub const fn place_of_definition(file: &str, line: u32, column: u32) -> [u32; 3] {
    // The two compilations spell the folders differently.
    let (mut rest, mut hash) = (file.as_bytes(), 0u32);
    while let [front @ .., last] = rest
        && !matches!(last, b'/' | b'\\')
    {
        (rest, hash) = (front, hash.wrapping_mul(31).wrapping_add(*last as u32));
    }
    [hash, line, column]
}

/// The GPU's census, which leaves comments for `upthrust-build` to keep.
#[cfg(target_arch = "nvptx64")]
pub struct InPtx;

#[cfg(target_arch = "nvptx64")]
impl InPtx {
    /// Notes a [`place_of_definition`].
    #[inline(always)]
    pub fn note_place<const FILE: u32, const LINE: u32, const COLUMN: u32>(&mut self) {
        crate::arch::note_census!(FILE, LINE, COLUMN);
    }
}

#[cfg(target_arch = "nvptx64")]
impl Census for InPtx {
    #[inline(always)]
    fn note<T>(&mut self) {
        crate::arch::note_census!(size_of::<T>(), align_of::<T>());
    }

    #[inline(always)]
    fn note_stages<S: Source>(&mut self) {
        crate::arch::note_census!(S::PROFILE.layouts, S::PROFILE.widest);
    }
}
