//! A trait, an operator and a whole module for the GPU, and a generic function that uses them.

use std::io::Write;
use std::ops::Add;

use upthrust::prelude::*;
use upthrust::{DeviceSlice, Result};

#[device]
pub trait Taxed: Item {
    fn taxed(self) -> Self;
}

#[device]
mod rates {
    pub const PERCENT: u32 = 25;

    impl super::Taxed for u32 {
        fn taxed(self) -> Self {
            self + self * PERCENT / 100
        }
    }

    impl super::Taxed for f32 {
        fn taxed(self) -> Self {
            self * (1.0 + PERCENT as f32 / 100.0)
        }
    }
}

#[device]
#[derive(Clone, Copy)]
pub struct Cents(pub u64);

#[device]
impl Add for Cents {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

/// What only the host can do with a price.
pub trait Printed {
    fn print(&self, paper: &mut dyn Write) -> std::io::Result<()>;
}

impl<T: std::fmt::Display> Printed for T {
    fn print(&self, paper: &mut dyn Write) -> std::io::Result<()> {
        write!(paper, "{self};")
    }
}

pub fn receipt<T: Taxed + Printed>(prices: &DeviceSlice<T>) -> Result<String> {
    let mut paper = Vec::new();
    for price in gpu!(T = [u32, f32], |prices: Slice<T>| prices.map(T::taxed)).collect()?.to_vec()? {
        price.print(&mut paper).expect("a vector has room");
    }
    Ok(String::from_utf8_lossy(&paper).into())
}
