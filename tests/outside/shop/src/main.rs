//! Runs closures of its own and of its library, which has the same name, on the library's type.

use outside_shop::money::{receipt, Cents};
use outside_shop::{stock, with_postage, Order, Report};
use upthrust::prelude::*;
use upthrust::{Device, DeviceVec, Jagged, Result};

fn main() -> Result<()> {
    let device = Device::best()?;
    let on_host = Vec::from_iter((0..100_000).map(|n| Order { price: n % 101, count: n % 7 }));
    let orders = DeviceVec::from_slice(&device, &on_host)?;
    let bills = Vec::from_iter(on_host.iter().map(|order| order.bill()));

    let large = Report { floor: 594 }.large_bills(&orders)?;
    assert_eq!(Vec::from_iter(large), [(600, bills.iter().filter(|&&bill| bill == 600).count())]);
    assert!(with_postage(&orders)?.into_iter().eq(bills.iter().map(|bill| bill + 7_000_005)));
    assert_eq!(receipt(&DeviceVec::from_slice(&device, &[4u32, 8])?)?, "5;10;");
    assert_eq!(receipt(&DeviceVec::from_slice(&device, &[2f32])?)?, "2.5;");

    let mut units = DeviceVec::filled(&device, 0, 1)?;
    match stock::count_units(&orders, &mut units).launch(orders.len().div_ceil(32)) {
        Err(upthrust::Error::KernelOnCpu { .. }) => println!("skipped: a kernel needs a GPU"),
        launched => assert_eq!(launched.and_then(|_| units.get(0))?, on_host.iter().map(|order| order.count).sum()),
    }

    let takings = gpu!(|orders: Slice<Order>| {
        stock::bills::plan(orders).map(u64::from).reduce(|a, b| (Cents(a) + Cents(b)).0)
    });
    assert_eq!(takings.get()?, Some(bills.iter().copied().map(u64::from).sum()));

    let (baskets, mut sizes) = (Jagged::from_rows(&device, [vec![1u8, 2], vec![]])?, DeviceVec::filled(&device, 9, 2)?);
    gpu!(|baskets: Rows<u8>, sizes: SliceMut<usize>| baskets.map(|basket| basket.len()).store(sizes)).run()?;
    assert_eq!(sizes.to_vec()?, [2, 0]);

    same_text_in_two_scopes(&device)?;
    a_panic_has_its_line(&orders)?;
    println!("all is right on {}", device.name());
    Ok(())
}

fn same_text_in_two_scopes(device: &Device) -> Result<()> {
    #[device]
    const STEP: usize = 2;
    let len = 3;
    let outer = gpu!(device, |len: usize| tabulate(len, |n| (n, n * STEP))).collect()?;
    let inner = {
        #[device]
        const STEP: usize = 5;
        gpu!(device, |len: usize| tabulate(len, |n| (n, n * STEP))).collect()?
    };
    assert_eq!((outer.1.to_vec()?, inner.1.to_vec()?), (vec![0, 2, 4], vec![0, 5, 10]));
    Ok(())
}

fn a_panic_has_its_line(orders: &DeviceVec<Order>) -> Result<()> {
    let line = line!() + 1;
    let quotients = gpu!(|few: Slice<Order> = orders.slice(..1)?| few.map(|order| 1 / order.count)).collect();
    let error = quotients.and_then(|quotients| quotients.to_vec()).expect_err("the first order is of nothing");
    assert!(error.panic_place().is_some_and(|place| place.0.ends_with("main.rs") && place.1 == line), "{error}");
    Ok(())
}
