//! Pipelines that change: between a recording and its replay, or between a cursor and its resumption.

use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use upthrust::prelude::*;

/// The bodies below read it, and so give another plan once it is changed. A GPU has a copy of its own.
pub static STEP: AtomicUsize = AtomicUsize::new(2);

#[pipeline]
pub fn scatter_with_step(indices: Slice<usize>, output: SliceMut<usize>) -> impl Store {
    indices.map(|index| (index, index)).scatter(output.stride(0, STEP.load(Relaxed)))
}

#[pipeline]
pub fn sum_with_step(items: Slice<usize>) -> impl Reduce<Item = usize> {
    items.stride(0, STEP.load(Relaxed)).reduce(usize::wrapping_add)
}

#[pipeline]
pub fn expand_with_step(sizes: Slice<usize>) -> impl View<Item = usize> {
    sizes.stride(0, STEP.load(Relaxed)).expand(|&size| size, |_, rank| rank)
}

#[pipeline]
pub fn count_by_step(items: Slice<usize>, few: SliceMut<u32>, many: SliceMut<u32>) -> impl Store {
    items.histogram(if STEP.load(Relaxed) == 2 { few } else { many })
}

pub mod first {
    use upthrust::prelude::*;

    pub type Number = u32;

    #[pipeline]
    pub fn sample(items: Slice<Number>) -> impl Source<Item = Number> {
        items.enumerate().filter_map(|(place, item)| (place % 2 == 1).then_some(item))
    }
}

pub mod commented {
    use upthrust::prelude::*;

    pub type Number = u32;

    /// The same in another module, with comments.
    #[pipeline]
    pub fn sample(items: Slice<Number>) -> impl Source<Item = Number> {
        items
            .enumerate()
            // Every other item is kept.
            .filter_map(|(place, item)| (place % 2 == 1).then_some(item))
    }
}

pub mod sparser {
    use upthrust::prelude::*;

    pub type Number = u32;

    #[pipeline]
    pub fn sample(items: Slice<Number>) -> impl Source<Item = Number> {
        items.enumerate().filter_map(|(place, item)| (place % 10 == 1).then_some(item))
    }
}

pub mod of_floats {
    use upthrust::prelude::*;

    pub type Number = f32;

    #[pipeline]
    pub fn sample(items: Slice<Number>) -> impl Source<Item = Number> {
        items.enumerate().filter_map(|(place, item)| (place % 2 == 1).then_some(item))
    }
}

#[pipeline]
pub fn each_byte(bytes: Slice<u8>) -> impl View<Item = u8> {
    bytes.map(|byte| byte)
}
