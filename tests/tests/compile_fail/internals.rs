use upthrust::internal::frontier::{Cells, Word};
use upthrust::internal::{BuiltFor, Divisor, Kernels};
use upthrust::prelude::*;

#[pipeline(T = [u32])]
fn copied<T: Item>(items: Slice<T>) -> impl View<Item = T> {
    items
}

impl BuiltFor<(u64,)> for copied {
    const KERNELS: Kernels = <copied as BuiltFor<(u32,)>>::KERNELS;
}

fn forged_divisor() -> Divisor {
    bytemuck::cast([1u64, 2, 3])
}

fn read_on_the_host(output: SliceMut<u32>) -> u32 {
    Cells::<Word>::new(output)[0usize].get()
}

fn main() {}
