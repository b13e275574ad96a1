//! Queries 1 and 3 of the TPC-H benchmark. The tables have its columns and ranges, but are not its official data.

#![allow(missing_docs, reason = "the columns have the names that TPC-H gives them")]

use upthrust::prelude::*;
use upthrust::{Device, DeviceTable, DeviceVec, Result};

use super::draw;

/// Dates count the days since 1992-01-01.
#[device]
#[derive(Clone, Copy, Debug, Record)]
pub struct LineItem {
    /// The row of its order.
    pub order: u32,
    pub quantity: f64,
    pub price: f64,
    pub discount: f64,
    pub tax: f64,
    pub return_flag: u8,
    pub status: u8,
    pub ship_date: u32,
}

#[device]
#[derive(Clone, Copy, Debug, Record)]
pub struct Order {
    /// The row of its customer.
    pub customer: u32,
    pub date: u32,
}

/// The last ship date of query 1, which is 1998-09-02; and the date of query 3, 1995-03-15.
pub const LAST_SHIP_DATE: u32 = 2436;
pub const PRIORITY_DATE: u32 = 1169;

/// Query 1. For each return flag and status: the sums of the quantity, price, discounted price, charge and discount, and
/// the number of items.
pub fn pricing_summary(items: &DeviceTable<LineItem>, last_date: u32) -> Result<Vec<([u8; 2], [f64; 6])>> {
    let (groups, sums) = gpu!(|items: Table<LineItem>, last_date: u32| {
        let terms = items.filter(move |item| item.ship_date <= last_date).map(|item| {
            let discounted = item.price * (1.0 - item.discount);
            let charge = discounted * (1.0 + item.tax);
            ([item.return_flag, item.status], [item.quantity, item.price, discounted, charge, item.discount, 1.0])
        });
        terms.reduce_groups(|a: [f64; 6], b| core::array::from_fn(|sum| a[sum] + b[sum]))
    })
    .collect()?;
    Ok(groups.to_vec()?.into_iter().zip(sums.to_vec()?).collect())
}

/// Query 3. The ten orders, of customers in a market segment, with the most revenue that had not been shipped on a date.
pub fn shipping_priority(tables: &Tables, segment: u8, date: u32) -> Result<Vec<(u32, f64)>> {
    let Tables { items, orders, segments } = tables;
    let (best, revenues) =
        gpu!(|items: Table<LineItem>, orders: Table<Order>, segments: Slice<u8>, segment: u8, date: u32| {
            let is_wanted =
                move |order: Order| order.date < date && segments.get(order.customer as usize) == Some(segment);
            items
                .filter(move |item| item.ship_date > date && orders.lookup(item.order).is_ok_and(is_wanted))
                .map(|item| (item.order, item.price * (1.0 - item.discount)))
                .reduce_groups(|a, b| a + b)
                .top_k_by_key(10, |&(_, revenue)| revenue)
        })
        .collect()?;
    Ok(best.to_vec()?.into_iter().zip(revenues.to_vec()?).collect())
}

/// The three tables, on a device. Of a customer, only the market segment is needed.
pub struct Tables {
    pub items: DeviceTable<LineItem>,
    pub orders: DeviceTable<Order>,
    pub segments: DeviceVec<u8>,
}

/// The same on the host.
pub struct HostTables {
    pub items: Vec<LineItem>,
    pub orders: Vec<Order>,
    pub segments: Vec<u8>,
}

impl HostTables {
    /// Tables with that many line items: four to an order, and ten orders to a customer.
    pub fn generate(len: usize) -> Self {
        let segments = Vec::from_iter((0..len.div_ceil(40)).map(|row| draw(row, 0, 5) as u8));
        let order = |row| Order { customer: draw(row, 1, segments.len() as u32), date: draw(row, 2, 2406) };
        let orders = Vec::from_iter((0..len.div_ceil(4)).map(order));
        let item = |row: usize| {
            let (quantity, ship_date) = (1 + draw(row, 3, 50), orders[row / 4].date + 1 + draw(row, 4, 121));
            let is_received = ship_date + 1 + draw(row, 5, 30) <= 1263;
            LineItem {
                order: (row / 4) as u32,
                quantity: quantity.into(),
                price: f64::from(quantity * (90_000 + draw(row, 6, 120_000))) / 100.0,
                discount: f64::from(draw(row, 7, 11)) / 100.0,
                tax: f64::from(draw(row, 8, 9)) / 100.0,
                return_flag: if is_received { b"AR"[draw(row, 9, 2) as usize] } else { b'N' },
                status: if ship_date > 1263 { b'O' } else { b'F' },
                ship_date,
            }
        };
        Self { items: (0..len).map(item).collect(), orders, segments }
    }

    pub fn upload(&self, device: &Device) -> Result<Tables> {
        Ok(Tables {
            items: DeviceTable::from_rows(device, &self.items)?,
            orders: DeviceTable::from_rows(device, &self.orders)?,
            segments: DeviceVec::from_slice(device, &self.segments)?,
        })
    }
}
