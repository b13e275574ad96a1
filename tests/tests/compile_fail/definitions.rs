use upthrust::prelude::*;

#[pipeline]
fn unlisted<T: Item>(items: Slice<T>) -> impl View<Item = T> {
    items
}

#[pipeline]
fn host_memory(items: &[u32]) -> impl View<Item = usize> {
    counting(0..items.len())
}

#[pipeline]
fn no_plan(items: Slice<u32>) {}

#[pipeline]
fn mistyped(items: Slice<u32>) -> impl View<Item = u32> {
    items.map(|item| item.count_zeroes())
}

fn main() {}
