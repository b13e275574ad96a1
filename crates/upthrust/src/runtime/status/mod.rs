//! How a launch's fault and counts follow the data that it wrote, and reach the host when something waits.

mod count;
mod merge;
mod outcome;
mod post;
mod spoilage;

pub use count::Count;
pub(crate) use count::CountOnItsWay;
pub(crate) use merge::{merge_statuses, upstream_of};
pub(crate) use outcome::Outcome;
use post::{fetch_panic, fetch_status};
pub(crate) use spoilage::{Loss, Spoilage};
use upthrust_device::internal::{Post, PostPanic, StatusMerge};

use super::Device;
use crate::backend::Program;

/// Makes the program of a kernel that is given a `K`. Launching it is what needs the addresses in that to be valid.
type ProgramOf<K> = for<'a> unsafe fn(&'a Device, K) -> Box<dyn Program + 'a>;

/// The kernels that work on statuses. They are ordinary pipelines, which lie in a higher layer, so a device is given
/// them when it is opened.
pub(crate) struct StatusKernels {
    pub post_status: ProgramOf<Post>,
    pub post_panic: ProgramOf<PostPanic>,
    pub merge: ProgramOf<StatusMerge>,
}
