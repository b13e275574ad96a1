use std::collections::HashSet;

use upthrust::prelude::*;

fn main() {
    drop(gpu!(&upthrust::Device::cpu(), |len: usize = 3| {
        tabulate(len, |n| HashSet::from([n]).len()) //~ only what is in `core` works there
    }));
}
