use upthrust::prelude::*;
use upthrust::{Device, DeviceVec};

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Padded(u8, u32);

#[pipeline]
fn plus(items: Slice<u32>, amount: u32) -> impl View<Item = u32> {
    items.map(move |item| item + amount)
}

#[pipeline]
fn stateful(items: Slice<u32>) -> impl View<Item = u32> {
    let mut total = 0;
    items.map(move |item| {
        total += item;
        total
    })
}

fn host_pointers(device: &Device) {
    _ = DeviceVec::<&u32>::new(device);
}

fn wrong_item(floats: &DeviceVec<f32>) {
    _ = plus(floats, 1).collect();
}

fn unproven_promise(slots: &mut DeviceVec<u32>, indices: &DeviceVec<u32>) {
    _ = slots.scatter_unique(indices, indices);
}

fn main() {}
