//! Notes what one thread queues on one device, and keeps the memory that it involves. Each function here does nothing
//! unless that thread is recording on that device.

use std::cell::RefCell;
use std::ptr;
use std::sync::Arc;

use upthrust_device::internal::{Grid, Launch, Pass, Status};

use crate::backend::Operation;
use crate::job::Program;
use crate::memory::{Allocation, Outcome, Region};
use crate::{Device, Error, Result};

/// The least that a recording zeroes at once.
const SLAB_BYTES: usize = 16 << 10;

/// What a call does to a region.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    /// It may read, and may leave items as they are.
    Write,
    /// It writes every item, or allocates them.
    Overwrite,
}

/// All that the calls do to one buffer.
pub(super) struct Use {
    /// It spans all the parts that they use.
    pub region: Region,
    pub is_written: bool,
    /// Whether they start by overwriting all of it.
    pub is_replaced: bool,
}

pub(super) struct Log {
    pub device: Device,
    pub operations: Vec<Operation>,
    pub uses: Vec<Use>,
    /// Those that the launches write, and the limits that they read.
    pub outcomes: Vec<Arc<Outcome>>,
    /// Each logged launch has the status before it for its upstream, so the last status stands for all.
    pub last_status: Option<Arc<Outcome>>,
    /// Whether a call did what cannot be replayed.
    pub is_spoilt: bool,
    blocks: Vec<Allocation>,
    /// The slab that statuses and scratch are cut from, and the bytes that are left of it.
    slab: (Allocation, usize),
}

thread_local! {
    static ACTIVE: RefCell<Option<Log>> = const { RefCell::new(None) };
}

/// `work` must not allocate or queue anything.
fn with_log<T>(device: &Device, work: impl FnOnce(&mut Log) -> T) -> Option<T> {
    ACTIVE.try_with(|log| log.borrow_mut().as_mut().filter(|log| log.device == *device).map(work)).ok()?
}

impl Log {
    pub fn of<T>(device: &Device, calls: impl FnOnce() -> Result<T>) -> Result<(Self, T)> {
        /// Ends the log even if the calls panic.
        struct Ending;
        impl Drop for Ending {
            fn drop(&mut self) {
                drop(ACTIVE.take());
            }
        }

        if ACTIVE.with_borrow(Option::is_some) {
            return Err(Error::NotRecordable);
        }
        ACTIVE.set(Some(Self {
            device: device.clone(),
            operations: Vec::new(),
            uses: Vec::new(),
            outcomes: Vec::new(),
            last_status: None,
            is_spoilt: false,
            blocks: Vec::new(),
            slab: (Allocation::empty(device), 0),
        }));
        let _ending = Ending;
        let value = calls()?;
        Ok((ACTIVE.take().expect("only this call ends the log"), value))
    }
}

/// For a transfer, a wait or a replay.
pub(crate) fn spoil(device: &Device) {
    with_log(device, |log| log.is_spoilt = true);
}

pub(crate) fn keep_block(block: &Allocation) {
    with_log(block.device(), |log| log.blocks.push(block.share()));
}

pub(crate) fn keep_outcome(device: &Device, outcome: &Arc<Outcome>) {
    with_log(device, |log| log.outcomes.push(Arc::clone(outcome)));
}

pub(crate) fn note_use(region: &Region, access: Access) {
    with_log(region.device(), |log| match log.uses.iter_mut().find(|known| known.region.shares_buffer(region)) {
        Some(known) => {
            known.region.widen_to(region);
            known.is_written |= access != Access::Read;
        }
        None => log.uses.push(Use {
            region: region.clone(),
            is_written: access != Access::Read,
            is_replaced: access == Access::Overwrite && region.is_whole(),
        }),
    });
}

/// For a copy, or zeroing.
pub(crate) fn note_operation(device: &Device, operation: Operation) {
    with_log(device, |log| log.operations.push(operation));
}

pub(crate) fn note_launch(
    device: &Device,
    program: &dyn Program,
    pass: Pass,
    launch: &Launch,
    grid: Grid,
    status: Option<&Arc<Outcome>>,
) {
    with_log(device, |log| {
        let upstream: *const Status = log.last_status.as_ref().map_or(ptr::null_mut(), |last| last.address());
        // SAFETY: the log keeps the memory of the program's arguments, and a replay has it lent again.
        let (program, launch) = (unsafe { program.detach() }, Box::new(Launch { upstream, ..*launch }));
        log.operations.push(Operation::Launch { program, pass, launch, grid });
        log.outcomes.extend(status.cloned());
        log.last_status = status.cloned().or(log.last_status.take());
    });
}

/// A slab that each replay zeroes, and the offset of a piece of it.
pub(crate) fn cut_from_slab(device: &Device, bytes: usize) -> Result<Option<(Allocation, usize)>> {
    if with_log(device, |log| log.slab.1 < bytes) == Some(true) {
        let slab_bytes = bytes.max(SLAB_BYTES);
        let slab = Allocation::zeroed(device, slab_bytes)?;
        with_log(device, |log| log.slab = (slab, slab_bytes));
    }
    Ok(with_log(device, |log| {
        log.slab.1 -= bytes;
        (log.slab.0.share(), log.slab.1)
    }))
}
