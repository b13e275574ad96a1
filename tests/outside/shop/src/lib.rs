//! A library whose GPU code lies among ordinary code that needs `std`.

pub mod money;
pub mod stock;

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};
use upthrust::prelude::*;
use upthrust::{DeviceSlice, Result};

#[device]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Order {
    pub price: u32,
    pub count: u32,
}

impl Order {
    #[device]
    pub fn bill(self) -> u32 {
        self.price * self.count
    }

    pub fn describe(self) -> String {
        format!("{} at {}", self.count, self.price)
    }
}

/// A test's build has another value, and so must its GPU code.
#[cfg(not(test))]
#[device]
pub const POSTAGE: u32 = 7_000_005;
#[cfg(test)]
#[device]
pub const POSTAGE: u32 = 7_000_009;

pub struct Report {
    pub floor: u32,
}

impl Report {
    /// How often each bill above the floor occurs.
    pub fn large_bills(&self, orders: &DeviceSlice<Order>) -> Result<HashMap<u32, usize>> {
        let bills = gpu!(|orders: Slice<Order>, floor: u32 = self.floor| {
            orders.map(Order::bill).filter(move |&bill| bill > floor)
        });
        let mut counts = HashMap::new();
        bills.collect()?.to_vec()?.into_iter().for_each(|bill| *counts.entry(bill).or_default() += 1);
        Ok(counts)
    }
}

pub fn with_postage(orders: &DeviceSlice<Order>) -> Result<Vec<u32>> {
    gpu!(|orders: Slice<Order>| orders.map(|order| order.bill() + POSTAGE)).collect()?.to_vec()
}

#[cfg(test)]
mod tests {
    use upthrust::{Device, DeviceVec};

    use super::*;

    #[test]
    fn gpu_code_has_the_items_of_a_test() -> Result<()> {
        let orders = DeviceVec::from_slice(&Device::best()?, &[Order { price: 2, count: 3 }])?;
        assert_eq!(with_postage(&orders)?, [7_000_015]);
        assert_eq!(gpu!(|orders: Slice<Order>| orders.map(|order| order.count).sum()).get()?, Some(3));
        Ok(())
    }
}
