//! The CPU's threads. Only this file names rayon for kernels, so its generic code is not compiled again for each
//! pipeline.

use rayon::prelude::*;
use upthrust_device::internal::Cores;

use super::{Reserve, log};
use crate::backend::on_worker;

pub(crate) struct Cpu;

impl Cores for Cpu {
    fn count(&self) -> usize {
        rayon::current_num_threads()
    }

    fn for_each(&self, tasks: usize, task: &(dyn Fn(usize) + Sync)) {
        match tasks {
            1 => task(0),
            _ => waiting_for_rayon(|| (0..tasks).into_par_iter().for_each(|number| on_worker(|| task(number)))),
        }
    }
}

/// Runs work that waits for rayon. A thread of rayon's runs other tasks while it waits, which may be any of the
/// program's. Their calls must neither join this thread's recording nor draw on its reserve.
pub(crate) fn waiting_for_rayon<T>(work: impl FnOnce() -> T) -> T {
    let _reserve = Reserve::none();
    log::set_aside(work)
}
