use upthrust::DeviceVec;
use upthrust::custom::*;
use upthrust::prelude::*;

#[kernel]
fn count(block: Block<32>, keys: Slice<u32>, counts: Atomics<u32>, _tile: Shared<u32, 32>) {
    counts.fetch_add(keys[block.position()] as usize, 1);
}

#[kernel]
unsafe fn trusting(_block: Block<32>, _items: Global<u32>) {}

fn wrong_item(keys: &DeviceVec<f32>, counts: &mut DeviceVec<u32>) {
    _ = count(keys, counts).launch(1);
}

fn output_not_mutable(keys: &DeviceVec<u32>, counts: &DeviceVec<u32>) {
    _ = count(keys, counts).launch(1);
}

fn missing_argument(keys: &DeviceVec<u32>) {
    _ = count(keys).launch(1);
}

fn aliased(keys: &mut DeviceVec<u32>) {
    _ = count(&keys.slice(..).unwrap(), keys).launch(1);
}

fn no_promise(items: &mut DeviceVec<u32>) {
    _ = trusting(items).launch(1);
}

#[kernel]
fn may_hang_or_race(block: Block<32>, items: Global<u32>) {
    block.sync();
    items.write(0, 1);
}

#[kernel]
fn no_block(items: Global<u32>) {}

#[kernel]
fn returns(block: Block<32>) -> usize {
    block.thread()
}

#[kernel]
fn output_of_a_pipeline(block: Block<32>, items: SliceMut<u32>) {}

fn main() {}
