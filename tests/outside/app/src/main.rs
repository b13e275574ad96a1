//! Runs a built-in algorithm, a pipeline of its own, another crate's, and that one for its own type.

mod pipelines;

use pipelines::settings::{CFGS, Tagged, with_cfgs};
use pipelines::{Affine, Then, composed, dice};
use series::pipelines::{Add, Join, running};
use upthrust::{Device, DeviceVec, Sum};

const COUNT: usize = 100_000;

fn scanned<T: Copy, J: Join<T>>(mut items: Vec<T>) -> Vec<T> {
    (1..items.len()).for_each(|index| items[index] = J::join(items[index - 1], items[index]));
    items
}

fn main() -> upthrust::Result<()> {
    let device = Device::best()?;
    let (throws, expected) = (dice::throws(&device, COUNT).collect()?, Vec::from_iter((0..COUNT).map(dice::throw)));
    assert!(throws.to_vec()? == expected);
    assert_eq!(throws.reduce(Sum)?, Some(expected.iter().sum()));

    let maps = Vec::from_iter(expected.iter().map(|&throw| Affine { scale: 2 * throw + 1, shift: throw }));
    assert!(running::<u32, Add>(&throws).collect()?.to_vec()? == scanned::<_, Add>(expected));
    assert!(composed(&DeviceVec::from_slice(&device, &maps)?).collect()?.to_vec()? == scanned::<_, Then>(maps));

    let tagged = |x| Tagged {
        x,
        #[cfg(debug_assertions)]
        tag: 9,
    };
    let sums = |xs: [u32; 2]| with_cfgs(&DeviceVec::from_slice(&device, &xs.map(tagged))?).collect()?.to_vec();
    assert_eq!(sums([1, u32::MAX]).is_err_and(|error| error.panic_place().is_some()), cfg!(debug_assertions));
    assert_eq!(sums([1, 2])?, [CFGS + 1, CFGS + 2]);

    println!("all is right on {}", device.name());
    device.fallback_reason().inspect(|reason| println!("no GPU, because {reason}"));
    Ok(())
}
