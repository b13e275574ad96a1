use upthrust::prelude::*;

/// An associative operator.
pub trait Join<T> {
    fn join(left: T, right: T) -> T;
}

pub struct Add;

impl Join<u32> for Add {
    fn join(left: u32, right: u32) -> u32 {
        left + right
    }
}

#[pipeline(T = [u32], J = [Add])]
pub fn running<T: Item, J: Join<T>>(items: Slice<T>) -> impl Scan<Item = T> {
    items.inclusive_scan(J::join)
}
