//! Deals a job's positions to its devices in batches, and pours the batches into pages, in order.

use std::collections::VecDeque;
use std::mem;
use std::ops::Range;
use std::time::Instant;

use super::Cursor;
use super::batch::{BATCHES_PER_DEVICE, Batch, Worker};
use super::page::Draft;
use crate::job::{Density, Lengths, Request, Run};
use crate::pages::Identity;
use crate::{Cause, Device, Error, Result};

/// One page is downloaded while the last is consumed.
const SEALED_PAGES: usize = 2;

pub(super) struct Pager<'a> {
    workers: Vec<Worker<'a>>,
    sizes: &'static [usize],
    capacity: usize,
    positions: Range<usize>,
    pub identity: Identity,
    /// Where the next batch starts.
    dealt: usize,
    density: Density,
    batches: VecDeque<Batch>,
    /// The end of what has been poured.
    reached: Cursor,
    /// The items that an earlier run yielded, and that have yet to be passed over.
    to_skip: usize,
    /// The device whose host memory the pages use.
    host: &'a Device,
    filling: Draft,
    sealed: VecDeque<(Draft, Cursor)>,
    /// It is reported after the pages that were sealed before it.
    failure: Option<Error>,
}

impl<'a> Pager<'a> {
    pub fn new(requests: Vec<Request<'a>>, sizes: &'static [usize], capacity: usize) -> Result<Self> {
        if capacity == 0 {
            return Err(Error::at(Cause::OutputTooSmall, 0));
        }
        let (mut workers, mut first) = (Vec::new(), None);
        for request in requests {
            let mut run = Run::prepare(request, Lengths::Awaited)?;
            if !run.runs_in_pieces() {
                return Err(Error::NotShardable { pipeline: run.program().kernels().pipeline });
            }
            let positions = run.settle()?;
            run.verify_arguments()?;
            let own = (positions, run.identity(sizes)?);
            if *first.get_or_insert(own.clone()) != own {
                return Err(Error::UnlikeJobs);
            }
            workers.push(Worker::new(run, capacity, sizes.iter().sum()));
        }
        let (positions, identity) = first.ok_or(Error::UnlikeJobs)?;
        let mut devices = workers.iter().map(Worker::device);
        let host = devices.find(|device| device.backend().pins_host_memory()).unwrap_or(workers[0].device());
        Ok(Self {
            workers,
            sizes,
            capacity,
            dealt: positions.start,
            density: Density::ALL,
            batches: VecDeque::new(),
            reached: Cursor::at(positions.start, identity),
            positions,
            identity,
            to_skip: 0,
            host,
            filling: Draft::new(host, sizes)?,
            sealed: VecDeque::new(),
            failure: None,
        })
    }

    /// Goes to a cursor's place, whichever job it is from.
    pub fn seek(&mut self, cursor: &Cursor) -> Result<()> {
        if !(self.positions.start..=self.positions.end).contains(&cursor.position) {
            return Err(Error::ForeignCursor);
        }
        self.batches.clear();
        self.sealed.clear();
        (self.dealt, self.to_skip) = (cursor.position, cursor.skipped);
        (self.reached.position, self.reached.skipped) = (cursor.position, cursor.skipped);
        (self.filling, self.failure) = (Draft::new(self.host, self.sizes)?, None);
        Ok(())
    }

    /// The next page, with its downloads done. Past the deadline, it need not be full.
    pub fn next(&mut self, deadline: Option<Instant>) -> Result<Option<(Draft, Cursor)>> {
        self.attempt(|pager| pager.fill(deadline));
        self.attempt(Self::work_ahead);
        let Some((mut page, cursor)) = self.sealed.pop_front() else {
            return self.failure.take().map_or(Ok(None), Err);
        };
        page.wait()?;
        self.attempt(Self::work_ahead);
        Ok(Some((page, cursor)))
    }

    fn attempt(&mut self, step: impl FnOnce(&mut Self) -> Result<()>) {
        if self.failure.is_none() {
            self.failure = step(self).err();
        }
    }

    /// Waits until a page is sealed, or the job is done.
    fn fill(&mut self, deadline: Option<Instant>) -> Result<()> {
        while self.sealed.is_empty() {
            self.deal()?;
            if self.batches.is_empty() {
                return if self.filling.len > 0 { self.seal() } else { Ok(()) };
            }
            self.pour()?;
            if self.sealed.is_empty() && deadline.is_some_and(|deadline| deadline <= Instant::now()) {
                self.seal()?;
            }
        }
        Ok(())
    }

    /// Starts the downloads and launches that need no wait.
    fn work_ahead(&mut self) -> Result<()> {
        for _ in 0..self.batches.len() {
            match self.batches.front() {
                Some(batch) if self.sealed.len() < SEALED_PAGES && batch.count.has_arrived()? => self.pour()?,
                _ => break,
            }
            self.deal()?;
        }
        self.deal()
    }

    /// Gives every device its batches.
    fn deal(&mut self) -> Result<()> {
        while self.dealt < self.positions.end {
            let load = |worker| self.batches.iter().filter(|batch| batch.worker == worker).count();
            let idlest = (0..self.workers.len()).map(|worker| (load(worker), worker)).min();
            let Some((..BATCHES_PER_DEVICE, worker)) = idlest else { break };
            let batch =
                self.workers[worker].launch(worker, self.dealt..self.positions.end, self.density, self.sizes)?;
            self.dealt = batch.positions.end;
            self.batches.push_back(batch);
        }
        Ok(())
    }

    /// Waits for the first batch, and moves as much of it to the page as fits.
    fn pour(&mut self) -> Result<()> {
        let batch = &mut self.batches[0];
        let (count, Range { start, end }) = (batch.count.wait()?, batch.positions.clone());
        if batch.taken == 0 {
            batch.finished.wait()?;
            self.workers[batch.worker].pace.record(end - start, batch.finished.since(&batch.started)?);
            self.density = Density::seen(count, end - start);
        }
        if count > batch.capacity {
            // With the density that it showed, the same positions get more room or shorter batches.
            self.dealt = start;
            self.batches.clear();
            return Ok(());
        }
        let skipped = self.to_skip.min(count - batch.taken);
        (batch.taken, self.to_skip) = (batch.taken + skipped, self.to_skip - skipped);
        let items = batch.taken..count.min(batch.taken.saturating_add(self.capacity - self.filling.len));
        if !items.is_empty() {
            let expected = count - batch.taken + self.density.kept_of(self.positions.end - end);
            self.filling.append(batch, items.clone(), expected, self.capacity)?;
        }
        batch.taken = items.end;
        (self.reached.position, self.reached.skipped) = (start, batch.taken);
        if batch.taken == count {
            (self.reached.position, self.reached.skipped) = (end, self.to_skip);
            self.batches.pop_front();
        }
        if self.filling.len == self.capacity { self.seal() } else { Ok(()) }
    }

    fn seal(&mut self) -> Result<()> {
        let page = mem::replace(&mut self.filling, Draft::new(self.host, self.sizes)?);
        self.sealed.push_back((page, self.reached));
        Ok(())
    }
}
