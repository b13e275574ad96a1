use upthrust::prelude::*;

#[device]
fn digits(n: usize) -> usize {
    format!("{n}").len() //~ GPU code has only the part of `std` that is in `core`
}

fn main() {
    drop(gpu!(&upthrust::Device::cpu(), |len: usize = 3| tabulate(len, digits)));
}
