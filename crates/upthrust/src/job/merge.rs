//! Launches the passes of a merge, and of a merge sort.

use std::mem::swap;

use upthrust_device::internal::{Grid, Pass, SortNeeds};

use super::Run;
use crate::Result;
use crate::memory::Allocation;

impl Run<'_> {
    /// Queues a pass that merges positions up to `end`: on a GPU, after one that finds where its tiles start.
    pub(super) fn merge(
        &mut self,
        pass: Pass,
        grid: Grid,
        split_bytes: usize,
        end: usize,
        has_status: bool,
    ) -> Result<()> {
        let is_tiled = self.device.backend().runs_grids();
        let splits = Allocation::new(self.device, if is_tiled { split_bytes } else { 0 })?;
        if is_tiled {
            self.launch.merge.splits = splits.address();
            self.pass(Pass::Splits, self.program().needs(Pass::Splits, &self.launch, end)?.grid, false)?;
        }
        self.pass(pass, grid, has_status)
    }

    /// Queues the main pass, on `grid`, and then the rounds, for positions up to `end`.
    pub(super) fn sort(&mut self, needs: SortNeeds, grid: Grid, end: usize, has_status: bool) -> Result<()> {
        // The last pass writes to the output.
        let buffer = |pass| Allocation::new(self.device, if pass < needs.rounds { needs.buffer_bytes } else { 0 });
        let (first, second, rows) = (buffer(0)?, buffer(1)?, Allocation::new(self.device, needs.row_bytes)?);
        let space = &mut self.launch.merge;
        (space.from, space.to, space.rows) = (second.address(), first.address(), rows.address());
        self.pass(Pass::Main, grid, has_status)?;
        let grid = self.program().needs(Pass::Round, &self.launch, end)?.grid;
        for round in 0..needs.rounds {
            let space = &mut self.launch.merge;
            swap(&mut space.from, &mut space.to);
            space.round = round;
            self.merge(Pass::Round, grid, needs.split_bytes, end, has_status)?;
        }
        Ok(())
    }
}
