//! Memory that is set aside for a series of launches which must not stop halfway, as a sort in place must not.

use std::cell::RefCell;
use std::sync::Arc;

use super::zeroed::PIECE_ALIGNMENT;
use crate::runtime::{Allocation, Purpose};
use crate::{Device, Result};

/// A sort takes two for each of eight sweeps, and a few more.
const STATUSES: usize = 32;

struct Held {
    statuses: Arc<Allocation>,
    statuses_left: usize,
    /// The block and its size. Each launch has it in turn.
    scratch: (Arc<Allocation>, usize),
}

thread_local! {
    static HELD: RefCell<Option<Held>> = const { RefCell::new(None) };
}

/// While it lives, a launch of this thread cannot run out of memory unless it needs more scratch than an earlier one.
pub(crate) struct Reserve {
    outer: Option<Held>,
}

impl Reserve {
    /// It starts as if a launch had needed `scratch_bytes`.
    pub fn new(device: &Device, scratch_bytes: usize) -> Result<Self> {
        Self::for_launches(device, STATUSES, scratch_bytes)
    }

    /// As [`Self::new`], with a status for each of that many launches.
    pub fn for_launches(device: &Device, launches: usize, scratch_bytes: usize) -> Result<Self> {
        let statuses = Arc::new(Allocation::new(device, launches * PIECE_ALIGNMENT)?);
        let scratch = (Arc::new(Allocation::new(device, scratch_bytes)?), scratch_bytes);
        Ok(Self { outer: HELD.replace(Some(Held { statuses, statuses_left: launches, scratch })) })
    }

    /// While it lives, this thread has no reserve.
    pub fn none() -> Self {
        Self { outer: HELD.try_with(RefCell::take).ok().flatten() }
    }
}

impl Drop for Reserve {
    fn drop(&mut self) {
        drop(HELD.try_with(|held| held.replace(self.outer.take())));
    }
}

/// A block and an offset in it, at which the thread's reserve has room for this, if it has any.
pub(super) fn draw(device: &Device, purpose: Purpose, bytes: usize) -> Result<Option<(Arc<Allocation>, usize)>> {
    let draw = |held: &RefCell<Option<Held>>| match held.borrow_mut().as_mut() {
        Some(held) if held.statuses.device() == device => held.draw(purpose, bytes),
        _ => Ok(None),
    };
    HELD.try_with(draw).unwrap_or(Ok(None))
}

impl Held {
    fn draw(&mut self, purpose: Purpose, bytes: usize) -> Result<Option<(Arc<Allocation>, usize)>> {
        let (block, size) = &mut self.scratch;
        Ok(match purpose {
            Purpose::Status if self.statuses_left > 0 && bytes <= PIECE_ALIGNMENT => {
                self.statuses_left -= 1;
                Some((Arc::clone(&self.statuses), self.statuses_left * PIECE_ALIGNMENT))
            }
            Purpose::Scratch if Arc::strong_count(block) == 1 => {
                if *size < bytes {
                    (*block, *size) = (Arc::new(Allocation::new(block.device(), bytes)?), bytes);
                }
                Some((Arc::clone(block), 0))
            }
            _ => None,
        })
    }
}
