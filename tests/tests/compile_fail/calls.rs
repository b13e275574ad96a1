use upthrust::prelude::*;
use upthrust::{Device, DeviceVec};

#[pipeline(T = [u32])]
fn copy<T: Item>(from: Slice<T>, to: SliceMut<T>) -> impl Store {
    from.store(to)
}

fn not_built_for(from: &DeviceVec<f32>, to: &mut DeviceVec<f32>) {
    _ = copy::<f32>(from, to).run();
}

fn aliased(items: &mut DeviceVec<u32>) {
    _ = copy(&items.slice(..2).unwrap(), items).run();
}

fn outlives(device: &Device) {
    let slice = {
        let items = DeviceVec::<u32>::new(device);
        items.slice(..).unwrap()
    };
    _ = slice.len();
}

fn main() {}
