//! A range of bytes of a buffer, and the faults that may have spoilt it.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use crate::backend::{Direction, Operation, lock};
use crate::runtime::log::Access;
use crate::runtime::staging::{self, HostItems};
use crate::runtime::{Address, Allocation, Loss, Outcome, Spoilage, Tally, log};
use crate::{Device, Error, Result};

struct Buffer {
    /// It is empty if the memory is foreign.
    allocation: Allocation,
    start: Address,
    /// Whether other code owns the memory, and may free it while regions remain.
    is_foreign: bool,
    spoilage: Mutex<Spoilage>,
    /// Where the items ended when the vector's length was last set. What lies beyond may be uninitialised.
    end_of_items: AtomicUsize,
    /// Whether its vector has moved to other memory.
    has_moved: AtomicBool,
    /// The type that the items had in the Arrow array that they came from.
    #[cfg(feature = "arrow")]
    arrow_type: std::sync::OnceLock<arrow_schema::DataType>,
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
        log::note_use(&region, Access::Allocate);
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
            spoilage: Mutex::default(),
            end_of_items: AtomicUsize::new(bytes),
            has_moved: AtomicBool::new(false),
            #[cfg(feature = "arrow")]
            arrow_type: std::sync::OnceLock::new(),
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

    /// Its bytes, counted from the start of the buffer.
    pub(crate) fn span(&self) -> Range<usize> {
        self.bytes.clone()
    }

    /// The region of the same buffer that has this span.
    pub(crate) fn at(&self, span: Range<usize>) -> Self {
        Self { buffer: Arc::clone(&self.buffer), bytes: span, is_whole: false }
    }

    /// Moves the end of a vector's items, within the allocation.
    pub(crate) fn set_bytes(&mut self, bytes: usize) {
        self.bytes.end = self.bytes.start + bytes;
        self.buffer.end_of_items.store(self.bytes.end, Relaxed);
    }

    pub(crate) fn end_of_items(&self) -> usize {
        self.buffer.end_of_items.load(Relaxed)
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

    /// A number that no other live buffer has.
    pub(crate) fn buffer_id(&self) -> usize {
        Arc::as_ptr(&self.buffer).addr()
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

    /// Takes the place of a vector's old memory, whose items have been copied here. Their errors stay where they were.
    pub(crate) fn succeed(&self, old: &Self) {
        old.buffer.has_moved.store(true, Relaxed);
        let spoilage = lock(&old.buffer.spoilage).duplicate();
        *lock(&self.buffer.spoilage) = spoilage;
        self.label_as(old);
    }

    pub(crate) fn has_moved(&self) -> bool {
        self.buffer.has_moved.load(Relaxed)
    }

    #[cfg(feature = "arrow")]
    pub(crate) fn arrow_type(&self) -> &std::sync::OnceLock<arrow_schema::DataType> {
        &self.buffer.arrow_type
    }

    /// Gives a new copy the Arrow type of its original, if that has one.
    pub(crate) fn label_as(&self, _original: &Self) {
        #[cfg(feature = "arrow")]
        if let Some(data_type) = _original.arrow_type().get() {
            _ = self.arrow_type().set(data_type.clone());
        }
    }

    /// The outcomes that must all be clean for the region to be read.
    pub(crate) fn pending_statuses(&self) -> Vec<Arc<Outcome>> {
        lock(&self.buffer.spoilage).statuses_for(&self.bytes)
    }

    /// Does the part of noting a write that can fail, and so must come before the write.
    pub(crate) fn prepare_for_write(&self, is_overwritten: bool) -> Result<()> {
        if is_overwritten && self.is_whole { Ok(()) } else { lock(&self.buffer.spoilage).make_room(self.device()) }
    }

    /// Drops the errors of earlier writes to the region.
    ///
    /// # Safety
    /// Those may have left items unwritten, so every item must be written again, or a later error must spoil them.
    pub(crate) unsafe fn note_overwrite(&self) {
        let mut spoilage = lock(&self.buffer.spoilage);
        if self.is_whole { spoilage.clear() } else { spoilage.overwrite(&self.bytes) }
    }

    /// Notes that queued work writes here, and spoils the region if any of `outcomes` fails. They have inherited the
    /// faults of `upstream`.
    pub(crate) fn note_write(&self, upstream: &[Arc<Outcome>], outcomes: &[Arc<Outcome>]) {
        outcomes.iter().for_each(|outcome| self.note_update(outcome, Loss::All, upstream));
    }

    /// As [`Self::note_write`], for work that may leave items as they are, and that may lose less than all of them.
    pub(crate) fn note_update(&self, outcome: &Arc<Outcome>, loss: Loss, upstream: &[Arc<Outcome>]) {
        lock(&self.buffer.spoilage).add(&self.bytes, outcome, loss, upstream);
    }

    /// Makes a failure of any write so far spoil all of a new region, which has no older items to fall back on.
    pub(crate) fn note_first_items(&self) {
        lock(&self.buffer.spoilage).widen_to(&self.bytes);
    }

    /// Waits to learn whether the contents are sound. The caller must return the error to the user.
    pub(crate) fn verify(&self) -> Result<()> {
        self.pending_statuses().iter().try_for_each(|outcome| outcome.wait().map(drop))
    }

    /// As [`Self::verify`], but the error does not count as taken.
    pub(crate) fn peek(&self) -> Result<()> {
        self.pending_statuses().iter().try_for_each(|outcome| outcome.peek())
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
        unsafe { staging::copy(Direction::Download, self, to) }
    }

    /// # Safety
    /// Nothing else may be using the region. `from` must be valid for reading, and have as many bytes.
    pub(crate) unsafe fn upload(&self, from: &HostItems) -> Result<()> {
        if !self.bytes.is_empty() {
            self.device().tally_copy(Direction::Upload, self.bytes());
            // SAFETY: the caller's promise.
            unsafe { staging::copy(Direction::Upload, self, from) }.inspect_err(|error| {
                // A lack of memory shows before the first chunk is sent, but the driver can fail between two.
                if matches!(error, Error::Driver { .. }) {
                    self.note_write(&[], &[Outcome::stopped_by(error)]);
                }
            })?;
        }
        // SAFETY: every item has been copied.
        unsafe { self.note_overwrite() };
        Ok(())
    }

    /// # Safety
    /// Nothing else may be using the region, and `from` must be as long.
    pub(crate) unsafe fn copy_from(&self, from: &Self) -> Result<()> {
        self.device().expect_same(from.device())?;
        self.prepare_for_write(true)?;
        if !self.bytes.is_empty() {
            // SAFETY: the caller's promise.
            unsafe { self.device().backend().copy(self.address(), from.address(), self.bytes()) }?;
            log::note_use(from, Access::Read);
            log::note_use(self, Access::Overwrite);
            let (to, from, bytes) = (self.address(), from.address().cast_const(), self.bytes());
            log::note_operation(self.device(), Operation::Copy { to, from, bytes });
        }
        let inherited = from.pending_statuses();
        // SAFETY: every item has been copied.
        unsafe { self.note_overwrite() };
        self.note_write(&[], &inherited);
        Ok(())
    }
}
