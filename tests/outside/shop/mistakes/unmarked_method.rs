use outside_shop::Order;
use upthrust::prelude::*;

#[pipeline]
fn lengths(orders: Slice<Order>) -> impl View<Item = usize> {
    orders.map(|order| order.describe().len()) //~ put `#[device]` on it or on its `impl`
}

fn main() {}
