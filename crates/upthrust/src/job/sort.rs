//! Launches the passes of a merge sort.

use std::mem::swap;

use upthrust_device::internal::{Grid, Pass, SortNeeds, SortSpace};

use super::Run;
use crate::Result;
use crate::memory::Allocation;

impl Run<'_> {
    /// Queues the main pass, on `grid`, and then the rounds, for positions up to `end`.
    pub(super) fn sort(&mut self, needs: SortNeeds, grid: Grid, end: usize, has_status: bool) -> Result<()> {
        // The last pass writes to the output.
        let buffer = |pass| Allocation::new(self.device, if pass < needs.rounds { needs.buffer_bytes } else { 0 });
        let (first, second, rows) = (buffer(0)?, buffer(1)?, Allocation::new(self.device, needs.row_bytes)?);
        self.launch.sort = SortSpace { from: second.address(), to: first.address(), rows: rows.address(), round: 0 };
        self.pass(Pass::Main, grid, has_status)?;
        let grid = self.program().needs(Pass::Round, &self.launch, end)?.grid;
        for round in 0..needs.rounds {
            let space = &mut self.launch.sort;
            swap(&mut space.from, &mut space.to);
            space.round = round;
            self.pass(Pass::Round, grid, has_status)?;
        }
        Ok(())
    }
}
