//! The method for a matrix that fits on the device: it goes up once, and comes back diagonal.

use anyhow::Result;
use upthrust::{Device, DeviceVec};
use upthrust_examples::pipelines::jacobi::is_diagonal;

use crate::solve::{GRAIN, Method, Problem};
use crate::workspace::Workspace;

pub struct Resident {
    workspace: Workspace,
    memory: DeviceVec<f64>,
    negligible: f64,
}

fn workspace_for(problem: &Problem) -> Workspace {
    Workspace { order: problem.matrix.order(), has_vectors: !problem.vectors.is_empty() }
}

impl Resident {
    /// The device memory that it needs.
    pub fn bytes(problem: &Problem) -> usize {
        // The test for convergence takes a few small blocks, and a few bytes for each thousand entries.
        size_of::<f64>() * workspace_for(problem).size() + 4 * GRAIN + problem.matrix.entries.len() / 32
    }

    pub fn new(device: &Device, problem: &Problem) -> Result<Self> {
        let workspace = workspace_for(problem);
        let mut memory = DeviceVec::zeroed(device, workspace.size())?;
        memory.slice_mut(workspace.matrix())?.copy_from_slice(&problem.matrix.entries)?;
        workspace.reset_vectors(&mut memory)?;
        Ok(Self { workspace, memory, negligible: problem.negligible })
    }

    pub fn download(&self, problem: &mut Problem) -> Result<()> {
        self.memory.slice(self.workspace.matrix())?.copy_to_slice(&mut problem.matrix.entries)?;
        Ok(self.memory.slice(self.workspace.vectors())?.copy_to_slice(&mut problem.vectors)?)
    }
}

impl Method for Resident {
    fn is_diagonal(&mut self) -> Result<bool> {
        let matrix = self.memory.slice(self.workspace.matrix())?;
        Ok(is_diagonal(&matrix, self.workspace.order, self.negligible).get()? == Some(true))
    }

    fn sweep(&mut self) -> Result<()> {
        Ok(self.workspace.sweep(&mut self.memory, self.negligible)?)
    }
}
