pub mod dice;
pub mod settings;

use series::pipelines::{Join, running};
use upthrust::prelude::*;

/// `x ↦ scale × x + shift`, wrapping.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Affine {
    pub scale: u32,
    pub shift: u32,
}

/// One map, and then the other.
pub struct Then;

impl Join<Affine> for Then {
    fn join(first: Affine, second: Affine) -> Affine {
        let shift = first.shift.wrapping_mul(second.scale).wrapping_add(second.shift);
        Affine { scale: first.scale.wrapping_mul(second.scale), shift }
    }
}

/// The other crate's pipeline, for a type and an operator of this one.
#[pipeline]
pub fn composed(maps: Slice<Affine>) -> impl Scan<Item = Affine> {
    running::plan::<Affine, Then>(maps)
}
