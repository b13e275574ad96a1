use upthrust::prelude::*;

#[device]
pub const LEN: usize = 1;

fn main() {
    const LEN: usize = 2;
    drop(gpu!(&upthrust::Device::cpu(), |from: usize = 0| counting(from..LEN))); //~ `LEN` is not compiled for the GPU
}
