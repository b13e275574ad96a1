use upthrust::prelude::*;

fn main() {
    let (device, len, step) = (upthrust::Device::cpu(), 3, 2);
    drop(gpu!(&device, |len: usize| {
        tabulate(len, move |n| n * step) //~ name it between the bars
    }));
}
