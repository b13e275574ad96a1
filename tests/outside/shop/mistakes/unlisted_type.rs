use upthrust::prelude::*;

pub fn count<T: Item>(items: &upthrust::DeviceSlice<T>) -> upthrust::Result<usize> {
    gpu!(|items: Slice<T>| items).count() //~ `T` is generic, so list its types
}

fn main() {}
