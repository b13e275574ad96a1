//! Checks that the GPU's compilation of a pipeline agrees with the host's, before any of its kernels is launched.

use std::any::type_name;

use upthrust_device::internal::Census;
use upthrust_device::prelude::Source;

use crate::backend::Kernels;
use crate::{Error, Result};

/// The first line of a module starts with this. The numbers of the GPU's census follow.
const MARKER: &str = "// upthrust census ";

/// The host's census: a name and two numbers for each note.
#[derive(Default)]
pub struct OnHost(Vec<(&'static str, [usize; 2])>);

impl Census for OnHost {
    fn note<T>(&mut self) {
        self.0.push((type_name::<T>(), [size_of::<T>(), align_of::<T>()]));
    }

    fn note_stages<S: Source>(&mut self) {
        self.0.push((type_name::<S>(), [S::PROFILE.layouts as usize, S::PROFILE.widest]));
    }
}

impl OnHost {
    pub fn compare(&self, Kernels { pipeline, place, ptx, .. }: Kernels) -> Result<()> {
        let line = ptx.and_then(|ptx| ptx.lines().next()?.strip_prefix(MARKER)).unwrap_or_default();
        let numbers = Vec::from_iter(line.split(' ').map_while(|number| number.parse::<usize>().ok()));
        // A macro can define the same text both inside the module that was built and outside it.
        let notes = numbers.strip_prefix(&place.map(|number| number as usize)).ok_or(Error::NotBuilt { pipeline })?;
        let mut on_gpu = notes.chunks(2);
        match self.0.iter().find(|(_, on_host)| on_gpu.next() != Some(on_host)) {
            Some(&(type_name, _)) => Err(Error::LayoutDiffers { pipeline, type_name }),
            None => Ok(()),
        }
    }
}
