//! Keeps a call's thread-local state from the other tasks that its thread may run meanwhile.

use crate::memory::Reserve;
use crate::recording;

/// Runs work that waits for rayon. A thread of rayon's runs other tasks while it waits, which may be any of the
/// program's. Their calls must neither join this thread's recording nor draw on its reserve.
pub(crate) fn waiting_for_rayon<T>(work: impl FnOnce() -> T) -> T {
    let _reserve = Reserve::none();
    recording::set_aside(work)
}
