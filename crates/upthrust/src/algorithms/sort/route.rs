//! Where a sort's keys or values come from and go to, and the buffers that they pass through on the way.

use crate::algorithms::Erased;
use crate::memory::Region;
use crate::{Device, DeviceSlice, Error, Item, Result};

/// An input and an output of the same length, which are either the same or apart. It has the output to itself.
#[derive(Clone)]
pub struct Route {
    /// It is empty for values that are the keys' ranks.
    pub from: Region,
    pub to: Region,
    pub item_size: usize,
    pub is_in_place: bool,
}

/// The aliasing rules are the sort's to keep, so a route must be used within the borrows that it was made from.
impl Route {
    pub fn in_place<T: Item>(items: &mut DeviceSlice<T>) -> Self {
        Self { from: items.region().clone(), to: items.region().clone(), item_size: size_of::<T>(), is_in_place: true }
    }

    pub fn between<T: Item>(from: &DeviceSlice<T>, to: &mut DeviceSlice<T>) -> Result<Self> {
        Error::unless_equal(from.len(), to.len())?;
        from.device().expect_same(to.device())?;
        Ok(Self { from: from.region().clone(), is_in_place: false, ..Self::in_place(to) })
    }

    /// A route with no output, for keys of which only the order is wanted.
    pub fn dead_end(from: Erased) -> Result<Self> {
        Ok(Self { from: from.bytes.region().clone(), ..Self::fresh(from.bytes.device(), 0, from.item_size)? })
    }

    /// A route with no input, to a new output of `len` items.
    pub fn fresh(device: &Device, len: usize, item_size: usize) -> Result<Self> {
        let (from, to) = (Region::unwritten(device, 0, 1)?, Region::unwritten(device, len, item_size)?);
        Ok(Self { from, to, item_size, is_in_place: false })
    }

    pub fn device(&self) -> &Device {
        self.to.device()
    }

    /// The number of items in the input.
    pub fn len(&self) -> usize {
        self.from.bytes() / self.item_size
    }

    /// One route for each of that many passes, which go to and fro between the output and a spare buffer.
    pub fn legs(&self, passes: usize) -> Result<Vec<Self>> {
        let is_spare_needed = passes > 1 || self.is_in_place;
        let spare = Region::unwritten(self.device(), if is_spare_needed { self.to.bytes() } else { 0 }, 1)?;
        let mut from = self.from.clone();
        if self.is_in_place && passes % 2 == 1 {
            // SAFETY: the spare is new, and as long.
            unsafe { spare.copy_from(&from) }?;
            from = spare.clone();
        }
        let leg = |passes_left: usize| {
            let to = if passes_left.is_multiple_of(2) { self.to.clone() } else { spare.clone() };
            Self { from: std::mem::replace(&mut from, to.clone()), to, item_size: self.item_size, is_in_place: false }
        };
        Ok((0..passes).rev().map(leg).collect())
    }
}

/// Runs work that replaces the outputs' contents, and with them any error that those had.
pub fn overwriting<const N: usize>(routes: [&Route; N], work: impl FnOnce() -> Result<()>) -> Result<()> {
    let replaced = routes.into_iter().filter(|route| !route.is_in_place);
    let doubts = Vec::from_iter(replaced.map(|route| (&route.to, route.to.pending_statuses())));
    doubts.iter().for_each(|(output, _)| output.note_write(true, &[], &[]));
    work().inspect_err(|_| doubts.iter().for_each(|(output, doubts)| output.note_write(false, &[], doubts)))
}
