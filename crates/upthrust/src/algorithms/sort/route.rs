//! Where a sort's keys or values come from, and where they go.

use crate::algorithms::Erased;
use crate::runtime::Region;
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
}

/// Runs work that replaces the outputs' contents, and with them any error that those had.
pub fn overwriting<const N: usize>(routes: [&Route; N], work: impl FnOnce() -> Result<()>) -> Result<()> {
    let replaced = routes.into_iter().filter(|route| !route.is_in_place);
    let pending = Vec::from_iter(replaced.map(|route| (&route.to, route.to.pending_statuses())));
    pending.iter().for_each(|(output, _)| output.begin_overwrite());
    work().inspect_err(|_| pending.iter().for_each(|(output, pending)| output.note_write(&[], pending)))
}
