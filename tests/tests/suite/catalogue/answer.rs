//! Results of any type, in a form that can be compared.

use std::fmt::Debug;

use upthrust::{Bisimulation, Count, DeviceSlice, DeviceVec, Graph, Item, Jagged, Layers, Offsets, Result};

/// The bytes of each vector or value, or the error that followed it.
pub type Parts = Vec<Result<Vec<u8>>>;

/// What an operation returns. Nothing is downloaded until its parts are asked for.
pub trait Answer {
    fn parts(&self) -> Parts;
}

pub fn bytes_of<T: Item>(items: &DeviceSlice<T>) -> Result<Vec<u8>> {
    Ok(bytemuck::cast_slice(&items.to_vec()?).to_vec())
}

/// A value that is on the host already.
pub struct OnHost<T>(pub T);

impl<T: Debug> Answer for OnHost<T> {
    fn parts(&self) -> Parts {
        vec![Ok(format!("{:?}", self.0).into())]
    }
}

impl Answer for () {
    fn parts(&self) -> Parts {
        Parts::new()
    }
}

impl<A: Answer, B: Answer> Answer for (A, B) {
    fn parts(&self) -> Parts {
        [self.0.parts(), self.1.parts()].concat()
    }
}

impl<A: Answer, const N: usize> Answer for [A; N] {
    fn parts(&self) -> Parts {
        self.iter().flat_map(A::parts).collect()
    }
}

impl Answer for Count {
    fn parts(&self) -> Parts {
        vec![self.get().map(|count| count.to_le_bytes().into())]
    }
}

impl<T: Item> Answer for DeviceVec<T> {
    fn parts(&self) -> Parts {
        vec![bytes_of(self)]
    }
}

impl Answer for Offsets {
    fn parts(&self) -> Parts {
        let checked = |offsets: Vec<usize>| {
            assert!(offsets.is_sorted() && (offsets[0], offsets[self.len()]) == (0, self.total()), "unsound offsets");
            bytemuck::cast_slice(&offsets).to_vec()
        };
        vec![self.to_vec().map(checked)]
    }
}

impl<T: Item> Answer for Jagged<T> {
    fn parts(&self) -> Parts {
        [self.offsets().parts(), vec![bytes_of(self.values())]].concat()
    }
}

impl Answer for Graph {
    fn parts(&self) -> Parts {
        [self.successors().parts(), self.edge_labels().map(bytes_of).into_iter().collect()].concat()
    }
}

impl Answer for Layers {
    fn parts(&self) -> Parts {
        [self.layers().parts(), vec![bytes_of(self.unlayered())]].concat()
    }
}

impl Answer for Bisimulation {
    fn parts(&self) -> Parts {
        [self.quotient().parts(), vec![bytes_of(self.class_of())]].concat()
    }
}
