//! Pipelines that mean the same on the GPU only if its compilation agrees with the host's.

use bytemuck::{Pod, Zeroable};
use upthrust::custom::*;
use upthrust::prelude::*;

/// `%` in each form that the compiler has for it: by a variable, by a constant, by a power of two and by one.
#[inline(always)]
pub fn remainders_of<F: Float>(x: F, y: F, [third, two, one]: [F; 3]) -> [F; 8] {
    [x % y, x % third, x % two, x % one, x % -one, -x % -one, third % y, -x % (one / two)]
}

#[pipeline]
pub fn remainders_f32(x: Slice<f32>, y: Slice<f32>) -> impl View<Item = [f32; 8]> {
    x.zip(y).map(|(x, y)| remainders_of(x, y, [0.3, 2.0, 1.0]))
}

#[pipeline]
pub fn remainders_f64(x: Slice<f64>, y: Slice<f64>) -> impl View<Item = [f64; 8]> {
    x.zip(y).map(|(x, y)| remainders_of(x, y, [0.3, 2.0, 1.0]))
}

pub fn successor(byte: u8) -> u8 {
    byte + 1
}

#[pipeline]
pub fn successors(bytes: Slice<u8>) -> impl View<Item = u8> {
    bytes.map(successor)
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Tagged {
    pub x: u32,
    #[cfg(debug_assertions)]
    pub tag: u32,
}

#[pipeline]
pub fn untagged(items: Slice<Tagged>) -> impl View<Item = (u32, bool)> {
    items.map(|item| (item.x, cfg!(debug_assertions)))
}

/// It is larger on the GPU, whose kernels would overrun the host's buffers of it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Lopsided {
    x: u32,
    #[cfg(target_arch = "nvptx64")]
    more: [u32; 7],
}

#[pipeline]
pub fn lopsided_input(items: Slice<Lopsided>) -> impl View<Item = u32> {
    items.map(|item| item.x)
}

#[pipeline]
pub fn lopsided_output(len: usize) -> impl View<Item = Lopsided> {
    constant(Lopsided::zeroed(), len)
}

#[pipeline]
pub fn lopsided_stage(items: Slice<u32>) -> impl View<Item = u32> {
    items.map(|_| Lopsided::zeroed()).map(|item| item.x)
}

#[pipeline]
pub fn lopsided_key(items: Slice<u32>) -> impl Sort<Item = u32> {
    items.sort_by_key(|&item| [item; size_of::<Lopsided>() / 4])
}

#[kernel]
pub fn lopsided_array(block: Block<32>, array: Shared<Lopsided, 32>) {
    // SAFETY: each thread writes a slot of its own.
    unsafe { array.write(block.thread(), Lopsided::zeroed()) }
}

/// Defines a pipeline whose meaning depends on the `FACTOR` of the module that it is called in.
#[macro_export]
macro_rules! define_scaled {
    () => {
        /// Each item, times this module's factor.
        #[pipeline]
        pub fn scaled(items: Slice<u32>) -> impl View<Item = u32> {
            items.map(|item| item * FACTOR)
        }
    };
}

const FACTOR: u32 = 2;
define_scaled!();
