use outside_shop::Order;
use upthrust::prelude::*;
use upthrust::{Device, DeviceVec, Result};

#[device]
fn is_bulk(order: &Order) -> bool {
    order.count >= 10
}

#[test]
fn a_test_has_closures_of_its_own() -> Result<()> {
    let orders = DeviceVec::from_slice(&Device::best()?, &[3, 10, 12].map(|count| Order { price: 1, count }))?;
    assert_eq!(gpu!(|orders: Slice<Order>| orders.filter(is_bulk)).count()?, 2);
    Ok(())
}

#[test]
#[should_panic = "is not built for `(u64,)`"]
fn a_type_that_is_not_listed_is_refused_on_any_device() {
    fn copy<T: Item>(items: &DeviceVec<T>) -> Result<DeviceVec<T>> {
        gpu!(T = [u8], |items: Slice<T>| items).collect()
    }
    drop(copy(&DeviceVec::filled(&Device::cpu(), 0u64, 1).unwrap()));
}
