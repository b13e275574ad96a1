use upthrust::prelude::*;

fn double(n: usize) -> usize {
    2 * n
}

fn main() {
    let (device, len) = (upthrust::Device::cpu(), 3);
    drop(gpu!(&device, |len: usize| {
        tabulate(len, double) //~ `double` is not compiled for the GPU: put `#[device]` on it
    }));
}
