//! Makes chosen allocations fail, so that tests can reach every path that a full device would.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::backend::Place;
use crate::{Device, Result};

pub(super) struct Shortage {
    failing: Range<usize>,
    requests: AtomicUsize,
}

impl Shortage {
    pub fn admit(&self, place: Place, bytes: usize) -> Result<()> {
        if self.failing.contains(&self.requests.fetch_add(1, Relaxed)) { Err(place.lacks(bytes)) } else { Ok(()) }
    }
}

impl Device {
    /// For upthrust's own tests; it may change in any release. It numbers the requests that `work` makes of the pools,
    /// for device or pinned memory, and refuses those in `failing`. It also returns how many there were.
    #[doc(hidden)]
    pub fn with_shortage<T>(&self, failing: Range<usize>, work: impl FnOnce() -> T) -> (T, usize) {
        let shortage = Arc::new(Shortage { failing, requests: AtomicUsize::new(0) });
        let set = |shortage: Option<&Arc<Shortage>>| {
            for place in [Place::Device, Place::Host] {
                self.pool_at(place).shortage = shortage.cloned();
            }
        };
        set(Some(&shortage));
        let value = work();
        set(None);
        (value, shortage.requests.load(Relaxed))
    }
}
