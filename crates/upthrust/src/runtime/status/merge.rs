//! Makes one status of several, for a launch can inherit from only one.

use std::sync::Arc;

use upthrust_device::internal::{Kernel, Launch, StatusMerge, WriteStatus};

use crate::runtime::{Outcome, log, queue};
use crate::{Device, Result};

/// An outcome with the foremost fault of these writes, whose own outcomes are `upstream`.
///
/// In a replay every launch inherits from the one before, so this launch is left out of a recording.
pub(crate) fn merge_statuses<'a>(
    device: &Device,
    writes: &[WriteStatus],
    upstream: impl IntoIterator<Item = &'a Arc<Outcome>>,
) -> Result<Arc<Outcome>> {
    let merged = Outcome::new(device, upstream)?;
    log::keep_outcome(device, &merged);
    for some in writes.chunks(StatusMerge::WIDTH) {
        let merge = StatusMerge(std::array::from_fn(|lane| some.get(lane).copied().unwrap_or_default()));
        let mut launch = Launch { status: merged.address(), ..Launch::BLANK };
        // SAFETY: the caller holds the outcomes, and whoever gets their memory next is queued behind this launch.
        unsafe {
            queue(
                device,
                &*(device.status_kernels().merge)(device, merge),
                &mut launch,
                merge.grid(device.backend().size()),
            )
        }?;
    }
    Ok(merged)
}

/// The outcome from which a call inherits the faults of all these, if there are any.
pub(crate) fn upstream_of(device: &Device, outcomes: &[Arc<Outcome>]) -> Result<Option<Arc<Outcome>>> {
    outcomes.iter().try_for_each(|outcome| outcome.unless_stopped())?;
    if outcomes.len() <= 1 {
        return Ok(outcomes.first().cloned());
    }
    let of =
        |outcome: &Arc<Outcome>| WriteStatus { status: outcome.address().expose_provenance(), ..Default::default() };
    merge_statuses(device, &Vec::from_iter(outcomes.iter().map(of)), outcomes).map(Some)
}
