//! Launches the passes of a merge, and of a merge sort.

use std::mem::swap;

use upthrust_device::internal::{Grid, Pass, SortNeeds};

use super::Run;
use crate::Result;
use crate::memory::{Allocation, Reserve};

impl Run<'_> {
    /// Queues the passes of a merge of the positions up to `end`.
    pub(super) fn merge(&mut self, grid: Grid, split_bytes: usize, end: usize, has_status: bool) -> Result<()> {
        let _splits = self.allocate_splits(split_bytes)?;
        self.merging_pass(Pass::Main, grid, end, has_status)
    }

    /// Queues the main pass, on `grid`, and then the rounds, for positions up to `end`.
    pub(super) fn sort(&mut self, needs: SortNeeds, grid: Grid, end: usize, has_status: bool) -> Result<()> {
        // The last pass writes to the output.
        let buffer = |pass| Allocation::new(self.device, if pass < needs.rounds { needs.buffer_bytes } else { 0 });
        let (first, second, rows) = (buffer(0)?, buffer(1)?, Allocation::new(self.device, needs.row_bytes)?);
        // Any pass may write the rows that it finishes, so none after the first may fail for lack of memory.
        let launches = 1 + 2 * needs.rounds as usize;
        let _reserve = (launches > 1).then(|| Reserve::for_launches(self.device, launches, 0)).transpose()?;
        let _splits = (launches > 1).then(|| self.allocate_splits(needs.split_bytes)).transpose()?;
        let space = &mut self.launch.merge;
        (space.from, space.to, space.rows) = (second.address(), first.address(), rows.address());
        self.pass(Pass::Main, grid, has_status)?;
        let grid = self.program().needs(Pass::Round, &self.launch, end)?.grid;
        for round in 0..needs.rounds {
            let space = &mut self.launch.merge;
            swap(&mut space.from, &mut space.to);
            space.round = round;
            self.merging_pass(Pass::Round, grid, end, has_status)?;
        }
        Ok(())
    }

    /// The table of where a GPU's tiles start, which must be kept until the passes are queued.
    fn allocate_splits(&mut self, bytes: usize) -> Result<Allocation> {
        let splits = Allocation::new(self.device, if self.device.backend().runs_grids() { bytes } else { 0 })?;
        self.launch.merge.splits = splits.address();
        Ok(splits)
    }

    /// Queues a pass that merges: on a GPU, after one that finds where its tiles start.
    fn merging_pass(&mut self, pass: Pass, grid: Grid, end: usize, has_status: bool) -> Result<()> {
        if self.device.backend().runs_grids() {
            self.pass(Pass::Splits, self.program().needs(Pass::Splits, &self.launch, end)?.grid, false)?;
        }
        self.pass(pass, grid, has_status)
    }
}
