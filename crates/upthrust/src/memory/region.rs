//! A range of bytes of a buffer, and the faults that may have spoilt it.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::pool::Address;
use super::{Allocation, Outcome, lock};
use crate::backend::{Direction, Operation};
use crate::device::Tally;
use crate::recording::{self, Access};
use crate::transfer::{self, HostItems};
use crate::{Device, Result};

struct Buffer {
    /// It is empty if the memory is foreign.
    allocation: Allocation,
    start: Address,
    /// Whether other code owns the memory, and may free it while regions remain.
    is_foreign: bool,
    /// The launches whose faults would spoil the contents. After a fault the bytes may be uninitialised, so they
    /// reach neither the host nor a kernel.
    doubts: Mutex<Vec<Arc<Outcome>>>,
    /// Whether it was a vector, and has been checked to serve as offsets.
    is_frozen: AtomicBool,
}

/// Untyped device memory. It does not police aliasing: the typed wrappers do, by borrowing.
#[derive(Clone)]
pub struct Region {
    buffer: Arc<Buffer>,
    bytes: Range<usize>,
    /// Whether it is all of the buffer that anyone can read.
    is_whole: bool,
}

impl Region {
    /// Room for `len` items of `size` bytes, which must be written before they are read.
    pub(crate) fn unwritten(device: &Device, len: usize, size: usize) -> Result<Self> {
        let bytes = len.saturating_mul(size);
        Ok(Self::of(Allocation::new(device, bytes)?, bytes))
    }

    /// An unwritten region for each size of item.
    pub(crate) fn columns(device: &Device, len: usize, sizes: &[usize]) -> Result<Vec<Self>> {
        sizes.iter().map(|&size| Self::unwritten(device, len, size)).collect()
    }

    pub(crate) fn of(allocation: Allocation, bytes: usize) -> Self {
        let region = Self::whole(allocation, None, bytes);
        recording::note_use(&region, Access::Overwrite);
        region
    }

    /// # Safety
    /// The bytes must be valid on the device for all work that is queued on the region.
    pub(crate) unsafe fn foreign(device: &Device, start: *mut u8, bytes: usize) -> Self {
        // Nothing may start at null, which stands for a slice that cannot be read.
        Self::whole(Allocation::empty(device), (bytes > 0).then_some(start), bytes)
    }

    fn whole(allocation: Allocation, foreign_start: Option<*mut u8>, bytes: usize) -> Self {
        let buffer = Buffer {
            start: Address(foreign_start.unwrap_or(allocation.address())),
            is_foreign: foreign_start.is_some(),
            allocation,
            doubts: Mutex::default(),
            is_frozen: AtomicBool::new(false),
        };
        Self { buffer: Arc::new(buffer), bytes: 0..bytes, is_whole: true }
    }

    pub(crate) fn device(&self) -> &Device {
        self.buffer.allocation.device()
    }

    pub(crate) fn address(&self) -> *mut u8 {
        self.buffer.start.0.wrapping_add(self.bytes.start)
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes.len()
    }

    /// Moves the end, within the allocation.
    pub(crate) fn set_bytes(&mut self, bytes: usize) {
        self.bytes.end = self.bytes.start + bytes;
    }

    /// A part, within the allocation.
    pub(crate) fn part(&self, bytes: Range<usize>) -> Self {
        let is_whole = self.is_whole && bytes == (0..self.bytes());
        Self {
            buffer: Arc::clone(&self.buffer),
            bytes: self.bytes.start + bytes.start..self.bytes.start + bytes.end,
            is_whole,
        }
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.is_whole
    }

    pub(crate) fn shares_buffer(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.buffer, &other.buffer)
    }

    pub(crate) fn covers(&self, other: &Self) -> bool {
        self.shares_buffer(other) && self.bytes.start <= other.bytes.start && other.bytes.end <= self.bytes.end
    }

    /// Makes it cover another region of its buffer too.
    pub(crate) fn widen_to(&mut self, other: &Self) {
        self.bytes = self.bytes.start.min(other.bytes.start)..self.bytes.end.max(other.bytes.end);
    }

    /// Whether it keeps its memory alive, and no other region of its buffer exists, or ever will.
    pub(crate) fn is_only_owner(&self) -> bool {
        let is_only = !self.buffer.is_foreign && Arc::strong_count(&self.buffer) == 1;
        // What the last other owner did must be over.
        std::sync::atomic::fence(std::sync::atomic::Ordering::Acquire);
        is_only
    }

    pub(crate) fn freeze(&self) {
        self.buffer.is_frozen.store(true, Relaxed);
    }

    pub(crate) fn is_frozen(&self) -> bool {
        self.buffer.is_frozen.load(Relaxed)
    }

    pub(crate) fn doubts(&self) -> Vec<Arc<Outcome>> {
        let mut doubts = lock(&self.buffer.doubts);
        doubts.retain(|outcome| !outcome.is_known_clean());
        doubts.clone()
    }

    /// Records that queued work writes here. `added` stands for the doubts of that work, `absorbed` among them.
    pub(crate) fn note_write(&self, is_overwritten: bool, absorbed: &[Arc<Outcome>], added: &[Arc<Outcome>]) {
        let is_among =
            |outcome: &Arc<Outcome>, list: &[Arc<Outcome>]| list.iter().any(|other| Arc::ptr_eq(outcome, other));
        let mut doubts = lock(&self.buffer.doubts);
        doubts.retain(|old| !(is_overwritten && self.is_whole || is_among(old, absorbed) || is_among(old, added)));
        doubts.extend_from_slice(added);
    }

    /// Waits to learn whether the contents are sound.
    pub(crate) fn verify(&self) -> Result<()> {
        self.doubts().iter().try_for_each(|outcome| outcome.wait().map(drop))
    }

    /// The bytes themselves, if the device is the CPU. It counts as a wait.
    ///
    /// # Safety
    /// They must have been written, and nothing may write to them while they are borrowed.
    pub(crate) unsafe fn on_cpu(&self) -> Result<Option<&[u8]>> {
        if self.bytes.is_empty() || !self.device().backend().shares_host_memory() {
            return Ok(None);
        }
        self.verify()?;
        self.device().tally(Tally::Waits, 1);
        // SAFETY: the caller's promise; and the CPU's work is done when its call returns.
        Ok(Some(unsafe { std::slice::from_raw_parts(self.address(), self.bytes()) }))
    }

    /// # Safety
    /// `to` must be valid for writing, and have as many bytes.
    pub(crate) unsafe fn download(&self, to: &HostItems) -> Result<()> {
        self.verify()?;
        if self.bytes.is_empty() {
            return Ok(());
        }
        self.device().tally_copy(Direction::Download, self.bytes());
        self.device().tally(Tally::Waits, 1);
        // SAFETY: the caller's promise.
        unsafe { transfer::copy(Direction::Download, self, to) }
    }

    /// # Safety
    /// Nothing else may be using the region. `from` must be valid for reading, and have as many bytes.
    pub(crate) unsafe fn upload(&self, from: &HostItems) -> Result<()> {
        if !self.bytes.is_empty() {
            self.device().tally_copy(Direction::Upload, self.bytes());
            // SAFETY: the caller's promise.
            unsafe { transfer::copy(Direction::Upload, self, from) }?;
        }
        self.note_write(true, &[], &[]);
        Ok(())
    }

    /// # Safety
    /// Nothing else may be using the region, and `from` must be as long.
    pub(crate) unsafe fn copy_from(&self, from: &Self) -> Result<()> {
        self.device().expect_same(from.device())?;
        if !self.bytes.is_empty() {
            // SAFETY: the caller's promise.
            unsafe { self.device().backend().copy(self.address(), from.address(), self.bytes()) }?;
            recording::note_use(from, Access::Read);
            recording::note_use(self, Access::Overwrite);
            let (to, from, bytes) = (self.address(), from.address().cast_const(), self.bytes());
            recording::note_operation(self.device(), Operation::Copy { to, from, bytes });
        }
        self.note_write(true, &[], &from.doubts());
        Ok(())
    }
}
