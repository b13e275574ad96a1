//! A named pipeline and a kernel, in a module that the build script does not name.

use upthrust::custom::*;
use upthrust::prelude::*;

use crate::Order;

#[pipeline]
pub fn bills(orders: Slice<Order>) -> impl View<Item = u32> {
    orders.map(Order::bill)
}

#[kernel]
pub fn count_units(block: Block<32>, orders: Slice<Order>, units: Atomics<u32>) {
    if let Some(order) = orders.get(block.index() * 32 + block.thread()) {
        units.fetch_add(0, order.count);
    }
}
