//! upthrust makes the numbers, the foreign kernel counts their steps into cust's buffer, and upthrust finds the records.

use std::iter;

use anyhow::{Context, Result};
use cust::launch;
use cust::memory::DeviceBuffer;
use cust::module::Module;
use cust::stream::{Stream, StreamFlags};
use upthrust::{Device, DeviceVec, Max};

const THREADS: u32 = 256;

/// Each start up to `last` that takes more steps than all before it, with its steps.
pub fn records(device: &Device, last: u32) -> Result<Vec<(u32, u32)>> {
    // cust's objects are made, used and dropped while the device's context is current.
    device
        .in_context(|| records_in_context(device, last))
        .context("this example launches a PTX kernel, so it needs an NVIDIA GPU")?
}

fn records_in_context(device: &Device, last: u32) -> Result<Vec<(u32, u32)>> {
    let module = Module::from_ptx(include_str!("collatz.ptx"), &[])?;
    let (kernel, stream) = (module.get_function("collatz_steps")?, Stream::new(StreamFlags::DEFAULT, None)?);
    let steps = DeviceBuffer::<u32>::zeroed(last as usize)?;

    let starts = DeviceVec::sequence(device, 1u32, 1, last as usize)?;
    device.export_scope(&stream, |scope| {
        let (from, to, blocks) = (scope.as_ptr(&starts)? as u64, steps.as_device_ptr(), last.div_ceil(THREADS));
        // SAFETY: these are the kernel's parameters, both buffers have `last` items, and no start is 0.
        Ok(unsafe { launch!(kernel<<<blocks, THREADS, 0, stream>>>(from, to, last)) })
    })??;

    let most_so_far = device.import_scope(|scope| scope.buffer(&steps)?.inclusive_scan(Max))?;
    let (record_steps, record_starts) = starts.unique_by_key(&most_so_far)?;
    Ok(iter::zip(record_starts.to_vec()?, record_steps.to_vec()?).collect())
}
