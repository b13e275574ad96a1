//! A page of a job's output, on the host.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, Range};

use super::Cursor;
use super::batch::Batch;
use crate::job::Collect;
use crate::runtime::HostBuffer;
use crate::{Device, Item, Result};

/// A page's first memory is limited to this, in case far less comes than was expected.
const MOST_FIRST_BYTES: usize = 256 << 20;

/// Consecutive items of a job's output, in host memory; see [`Pages`](crate::Pages), which has an example. It
/// dereferences to a slice, unless the items are tuples. Dropping it frees its memory for a later page.
pub struct Page<T> {
    columns: Vec<HostBuffer>,
    len: usize,
    cursor: Cursor,
    items: PhantomData<T>,
}

impl<T> Page<T> {
    /// The number of items.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The place just after this page.
    pub fn cursor(&self) -> Cursor {
        self.cursor
    }

    /// The items as a slice or, if they are tuples, a slice for each member.
    pub fn columns<M>(&self) -> T::HostSlices<'_>
    where
        T: Collect<M>,
    {
        // SAFETY: a page is made only from a draft of its own type, whose downloads have arrived.
        unsafe { T::host_slices(&self.columns, self.len) }
    }
}

impl<T: Item> Deref for Page<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        self.columns::<upthrust_device::internal::Whole>()
    }
}

impl<T> fmt::Debug for Page<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Page").field("len", &self.len).field("cursor", &self.cursor).finish_non_exhaustive()
    }
}

/// A page whose items are still arriving.
pub(super) struct Draft {
    sizes: &'static [usize],
    columns: Vec<HostBuffer>,
    room: usize,
    pub len: usize,
}

impl Draft {
    pub fn new(device: &Device, sizes: &'static [usize]) -> Result<Self> {
        let columns = sizes.iter().map(|_| HostBuffer::new(device, 0)).collect::<Result<_>>()?;
        Ok(Self { sizes, columns, room: 0, len: 0 })
    }

    /// Starts the download of a batch's items, which it must have. `expected` and `most` are the lengths that the page
    /// is likely to reach, and may reach.
    pub fn append(&mut self, batch: &Batch, items: Range<usize>, expected: usize, most: usize) -> Result<()> {
        let len = self.len + items.len();
        if len > self.room {
            let likely = expected.min(MOST_FIRST_BYTES / self.sizes.iter().sum::<usize>());
            let room = len.max(likely).next_power_of_two().min(most);
            for (column, size) in self.columns.iter_mut().zip(self.sizes) {
                column.resize(self.len * size, room.saturating_mul(*size))?;
            }
            self.room = room;
        }
        for ((to, from), size) in self.columns.iter_mut().zip(&batch.columns).zip(self.sizes) {
            // SAFETY: there is room, and a batch that has reported no fault has written its items.
            unsafe {
                to.download_beside(self.len * size, &from.part(items.start * size..items.end * size), &batch.finished)
            }?;
        }
        self.len = len;
        Ok(())
    }

    pub fn wait(&mut self) -> Result<()> {
        self.columns.iter_mut().try_for_each(HostBuffer::wait)
    }

    /// # Safety
    /// It must have been waited for, and its items must be of this type.
    pub unsafe fn into_page<T>(self, cursor: Cursor) -> Page<T> {
        Page { columns: self.columns, len: self.len, cursor, items: PhantomData }
    }
}
