//! Notes what one thread queues on one device, and keeps the memory that it involves. Each function here does nothing
//! unless that thread is recording on that device.

mod ranges;
mod uses;

use std::cell::RefCell;
use std::collections::HashMap;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use upthrust_device::internal::{Grid, Launch, Status};

use crate::backend::{Operation, Program};
use crate::runtime::{Allocation, Outcome, Region};
use crate::{Device, Error, Result};
pub use uses::Loan;
pub(crate) use uses::{Access, Use};

/// The least that a recording zeroes at once.
const SLAB_BYTES: usize = 16 << 10;

pub(crate) struct Log {
    pub device: Device,
    /// No other log of the process has the same.
    pub number: u64,
    pub operations: Vec<Operation>,
    pub uses: Vec<Use>,
    /// The index of each buffer's use.
    use_of_buffer: HashMap<usize, usize>,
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
    static ACTIVE: RefCell<Option<Box<Log>>> = const { RefCell::new(None) };
}

/// `work` must not allocate or queue anything.
fn with_log<T>(device: &Device, work: impl FnOnce(&mut Log) -> T) -> Option<T> {
    ACTIVE.try_with(|log| log.borrow_mut().as_deref_mut().filter(|log| log.device == *device).map(work)).ok()?
}

impl Log {
    pub fn of<T>(device: &Device, calls: impl FnOnce() -> Result<T>) -> Result<(Self, T)> {
        static NEXT_NUMBER: AtomicU64 = AtomicU64::new(0);

        if ACTIVE.with_borrow(Option::is_some) {
            return Err(Error::NotRecordable);
        }
        ACTIVE.set(Some(Box::new(Self {
            device: device.clone(),
            number: NEXT_NUMBER.fetch_add(1, Relaxed),
            use_of_buffer: HashMap::new(),
            operations: Vec::new(),
            uses: Vec::new(),
            outcomes: Vec::new(),
            last_status: None,
            is_spoilt: false,
            blocks: Vec::new(),
            slab: (Allocation::empty(device), 0),
        })));
        let _ending = Restore(None);
        let value = calls()?;
        Ok((*ACTIVE.take().expect("only this call ends the log"), value))
    }
}

/// Makes a log, or none, the thread's again when it is dropped, even by a panic.
struct Restore(Option<Box<Log>>);

impl Drop for Restore {
    fn drop(&mut self) {
        drop(ACTIVE.try_with(|active| active.replace(self.0.take())));
    }
}

/// Runs work that is no part of what this thread is recording, on any device.
pub(crate) fn set_aside<T>(work: impl FnOnce() -> T) -> T {
    let _restore = Restore(ACTIVE.try_with(RefCell::take).ok().flatten());
    work()
}

/// Whether the recording of this number is the one that this thread is making.
pub(crate) fn is_active(device: &Device, number: u64) -> bool {
    with_log(device, |log| log.number) == Some(number)
}

pub(crate) fn is_under_way(device: &Device) -> bool {
    with_log(device, |_| ()).is_some()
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

/// A write must have been queued by now, since each replay counts as having done it.
pub(crate) fn note_use(region: &Region, access: Access) {
    with_log(region.device(), |log| {
        let index = *log.use_of_buffer.entry(region.buffer_id()).or_insert(log.uses.len());
        if index == log.uses.len() {
            log.uses.push(Use::of(region));
        }
        log.uses[index].add(region, access);
    });
}

/// For a copy, or zeroing.
pub(crate) fn note_operation(device: &Device, operation: Operation) {
    with_log(device, |log| log.operations.push(operation));
}

pub(crate) fn note_launch(
    device: &Device,
    program: &dyn Program,
    launch: &Launch,
    grid: Grid,
    status: Option<&Arc<Outcome>>,
) {
    with_log(device, |log| {
        let upstream: *const Status = log.last_status.as_ref().map_or(ptr::null_mut(), |last| last.address());
        // SAFETY: the log keeps the memory of the program's arguments, and a replay has it lent again.
        let (program, launch) = (unsafe { program.detach() }, Box::new(Launch { upstream, ..*launch }));
        log.operations.push(Operation::Launch { program, launch, grid });
        status.iter().for_each(|status| _ = status.recording.set(log.number));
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
