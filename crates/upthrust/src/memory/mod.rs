//! The containers that users hold: vectors and slices, jagged arrays and tables, and their copies to and from the host.

mod jagged;
mod slice;
pub(crate) mod table;
mod transfer;
mod vec;

pub use jagged::{Jagged, JaggedSlice, Offsets, Values};
pub(crate) use slice::resolve;
pub use slice::{DeviceSlice, SubSlice, SubSliceMut};
pub(crate) use transfer::Named;
pub use transfer::{PinnedBuffer, Selection, Transfer, TransferScope};
pub use vec::DeviceVec;
