//! Pipelines whose meaning depends on how the package is built.

use upthrust::prelude::*;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Tagged {
    pub x: u32,
    #[cfg(debug_assertions)]
    pub tag: u32,
}

/// A digit for each `cfg`.
pub const CFGS: u32 =
    7_000_000 + 100 * cfg!(debug_assertions) as u32 + 10 * cfg!(from_build_script) as u32 + cfg!(from_flags) as u32;

/// The builder cannot see a pipeline that a macro defines, but in a named module it still compiles it.
macro_rules! adding {
    ($name:ident, $addend:expr) => {
        #[pipeline]
        pub fn $name(items: Slice<Tagged>) -> impl View<Item = u32> {
            items.map(|item| item.x + $addend)
        }
    };
}

adding!(with_cfgs, CFGS);
