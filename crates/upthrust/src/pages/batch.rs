//! One launch of a paged job, and the device that takes such launches.

use std::ops::Range;

use crate::backend::Queue;
use crate::job::{Density, Destination, Pace, Run};
use crate::runtime::{CountOnItsWay, Mark, Region};
use crate::{Device, Result};

/// One batch is computed while the last is downloaded.
pub(super) const BATCHES_PER_DEVICE: usize = 2;
/// The sizes between which a batch's output follows the page's. Less would leave gaps between downloads.
const BATCH_BYTES: Range<usize> = 32 << 20..256 << 20;
/// The room that a batch gets even if it is expected to keep nothing.
const SPARE_ITEMS: usize = 1 << 16;

/// A device's copy of the job.
pub(super) struct Worker<'a> {
    run: Run<'a>,
    pub pace: Pace,
    most_items: usize,
}

impl<'a> Worker<'a> {
    pub fn new(run: Run<'a>, page_items: usize, item_bytes: usize) -> Self {
        let wanted = page_items.saturating_mul(item_bytes).clamp(BATCH_BYTES.start, BATCH_BYTES.end);
        let affordable = run.device.pool().room() / (2 * BATCHES_PER_DEVICE);
        Self { pace: Pace::of(&run), run, most_items: (wanted.min(affordable) / item_bytes).max(1) }
    }

    pub fn device(&self) -> &'a Device {
        self.run.device
    }

    /// Queues the front of the `remaining` positions.
    pub fn launch(
        &mut self,
        worker: usize,
        remaining: Range<usize>,
        density: Density,
        sizes: &[usize],
    ) -> Result<Batch> {
        let len = density.fitting(self.pace.stride.min(remaining.len()), self.most_items);
        let generous = (2 * density.kept_of(len)).max(SPARE_ITEMS).next_power_of_two();
        let (positions, capacity) = (remaining.start..remaining.start + len, generous.min(self.most_items).min(len));
        let columns = Region::columns(self.device(), capacity, sizes)?;
        let started = Mark::new(self.device(), Queue::Work)?;
        self.run.set_range(positions.clone());
        let [count, _] =
            self.run.execute([Destination { columns: &columns, capacity }, Destination::default()], true)?;
        let finished = Mark::new(self.device(), Queue::Work)?;
        let count = count.send_for()?;
        Ok(Batch { worker, positions, columns, capacity, count, taken: 0, started, finished })
    }
}

pub(super) struct Batch {
    pub worker: usize,
    pub positions: Range<usize>,
    pub columns: Vec<Region>,
    pub capacity: usize,
    /// It may exceed the capacity.
    pub count: CountOnItsWay,
    /// The items that have gone to pages.
    pub taken: usize,
    pub started: Mark,
    pub finished: Mark,
}
