//! Launches a job's passes, and passes its faults on to what it writes.

use std::ops::Range;
use std::sync::Arc;

use upthrust_device::internal::{Grid, Launch, Length, MAX_LEN, POSITIONS_COLUMN, Pass, Table};

use super::program::{Outline, Program};
use super::{Count, Fingerprint, Request};
use crate::device::Tally;
use crate::memory::{Outcome, Purpose, Region, Reserve, Zeroed};
use crate::recording::{self, Access};
use crate::{Cause, Device, Error, Offsets, Result, kernels};

/// The most unread statuses that an output holds before they are merged into one.
const MOST_DOUBTS: usize = 64;

/// The columns that take one of a plan's outputs, and the items that each holds.
#[derive(Clone, Copy, Default)]
pub(crate) struct Destination<'a> {
    pub columns: &'a [Region],
    pub capacity: usize,
}

/// A job whose expansions have their offsets, and which can be launched.
pub(crate) struct Run<'a> {
    request: Request<'a>,
    pub device: &'a Device,
    pub(super) launch: Launch,
    /// The rounds of the source's outermost loop.
    rows: usize,
    /// The doubts of the arguments.
    doubts: Vec<Arc<Outcome>>,
    /// One outcome that stands for those, and for the passes so far.
    upstream: Option<Arc<Outcome>>,
    pub tables: Vec<(Region, Table)>,
    own_capacity: Option<usize>,
}

// SAFETY: the launch's addresses are of memory that the run owns or borrows.
unsafe impl Send for Run<'_> {}

impl<'a> Run<'a> {
    /// With `sized_by_output`, a last expansion's length is not waited for, but checked on the device.
    pub fn prepare(request: Request<'a>, sized_by_output: bool) -> Result<Self> {
        let device = request.device();
        let mut doubts = Vec::new();
        for region in request.bindings.read.iter().chain(&request.bindings.written) {
            device.expect_same(region.device())?;
            doubts.extend(region.doubts());
        }
        request.bindings.read.iter().for_each(|region| recording::note_use(region, Access::Read));
        request.bindings.written.iter().for_each(|region| recording::note_use(region, Access::Write));
        if let Some(limit) = request.limit {
            limit.outcome.iter().for_each(|outcome| recording::keep_outcome(device, outcome));
            device.expect_same(&limit.device)?;
            doubts.extend(limit.outcome.clone());
        }
        let may_leave_unread = sized_by_output && request.is_whole() && request.program.length() == Length::PerPosition;
        let mut run = Self {
            launch: Launch { parts: request.parts, ..Launch::BLANK },
            request,
            device,
            rows: 0,
            doubts: Vec::new(),
            upstream: None,
            tables: Vec::new(),
            own_capacity: None,
        };
        run.absorb(doubts)?;

        let mut is_unread = false;
        loop {
            match run.program().outline(&run.launch)? {
                Outline::Table { rows, shapes, grid } => {
                    Error::unless_sound(shapes)?;
                    is_unread = may_leave_unread && run.tables.len() + 1 == run.program().profile().expansions;
                    run.write_table(rows, grid, is_unread)?;
                }
                Outline::Ready { extent, rows, shapes, own_capacity } => {
                    (run.rows, run.own_capacity, run.launch.end) = (rows, own_capacity, Table::UNREAD);
                    if !is_unread {
                        Error::unless_sound(shapes)?;
                        run.set_range(run.request.positions(extent)?);
                    }
                    break;
                }
            }
        }
        if let Some(limit) = run.request.limit {
            run.launch.end = run.launch.end.min(run.launch.start.saturating_add(limit.known.unwrap_or(usize::MAX)));
            run.launch.limit = limit.address().unwrap_or_default();
        }
        Ok(run)
    }

    pub fn program(&self) -> &dyn Program {
        &*self.request.program
    }

    pub fn bytes_read(&self) -> usize {
        self.request.bindings.read.iter().map(|region| region.bytes()).sum()
    }

    pub fn is_limited(&self) -> bool {
        self.request.limit.is_some()
    }

    /// Waits for its limit, if it has one, and returns the positions that it runs.
    pub fn settle(&mut self) -> Result<Range<usize>> {
        if let Some(limit) = self.request.limit.take() {
            self.launch.end = self.launch.end.min(self.launch.start.saturating_add(limit.get()?));
            self.launch.limit = std::ptr::null();
        }
        Ok(self.launch.start..self.launch.end)
    }

    /// The positions must be among those that it was prepared for.
    pub fn set_range(&mut self, positions: Range<usize>) {
        Range { start: self.launch.start, end: self.launch.end } = positions;
    }

    /// Waits to learn whether the arguments are sound.
    pub fn verify_arguments(&self) -> Result<()> {
        self.upstream.iter().try_for_each(|outcome| outcome.wait().map(drop))
    }

    /// What a cursor must match, for the present range and outputs of these sizes.
    pub fn fingerprint(&self, sizes: &[usize]) -> Fingerprint {
        let mut fingerprint = self.request.bindings.fingerprint;
        fingerprint.add_bytes(self.program().kernels().pipeline.as_bytes());
        fingerprint.add_numbers(sizes);
        fingerprint.add_numbers(&[self.launch.start, self.launch.end]);
        fingerprint
    }

    /// The most positions that it can run.
    pub fn len(&self) -> usize {
        self.launch.end - self.launch.start
    }

    /// The most items that it yields, unless it counts them.
    pub fn output_len(&self) -> usize {
        if self.program().length() == Length::PerRow { self.rows } else { self.len() }
    }

    /// Makes the passes stop, and inherit the fault, if one of these has failed.
    fn absorb(&mut self, mut doubts: Vec<Arc<Outcome>>) -> Result<()> {
        doubts.sort_by_key(Arc::as_ptr);
        doubts.dedup_by_key(|outcome| Arc::as_ptr(outcome));
        self.doubts.clone_from(&doubts);
        if doubts.len() <= 1 {
            self.upstream = doubts.pop();
            return Ok(());
        }
        self.upstream = Some(merged(self.device, &doubts)?);
        Ok(())
    }

    /// Queues a pass. With `has_status`, or if it can panic on a GPU, it becomes the upstream of what follows.
    pub(super) fn pass(&mut self, pass: Pass, grid: Grid, has_status: bool) -> Result<()> {
        let mut launch = self.launch;
        let may_panic = self.program().kernels().can_panic && self.device.backend().runs_grids();
        let outcome = (has_status || may_panic).then(|| Outcome::new(self.device)).transpose()?;
        if let Some(upstream) = self.upstream.as_ref().filter(|upstream| !upstream.is_known_clean()) {
            launch.upstream = upstream.address();
        }
        if let Some(outcome) = &outcome {
            launch.status = outcome.address();
        }
        queue(self.device, self.program(), pass, &mut launch, grid)?;
        recording::note_launch(self.device, self.program(), pass, &launch, grid, outcome.as_ref());
        self.upstream = outcome.or(self.upstream.take());
        Ok(())
    }

    fn write_table(&mut self, rows: usize, grid: Grid, leave_unread: bool) -> Result<()> {
        // One spare word puts the ends of the rows, which the scan writes, on a 16-byte boundary.
        let words = Region::unwritten(self.device, rows.saturating_add(2), size_of::<usize>())?;
        let offsets = words.part(size_of::<usize>()..words.bytes());
        let mut table = Table { offsets: offsets.address().cast(), rows, total: Table::UNREAD };
        self.launch.tables[self.tables.len()] = table;
        self.pass(Pass::Sizes, grid, true)?;
        if let Some(outcome) = self.upstream.as_ref().filter(|_| !leave_unread) {
            table.total = outcome.wait()?[0];
        }
        self.launch.tables[self.tables.len()] = table;
        self.launch.ready_tables += 1;
        self.tables.push((offsets, table));
        Ok(())
    }

    /// Queues the work. It may be called again, with other outputs or another range.
    pub fn execute(&mut self, destinations: [Destination; 2], tolerates_excess: bool) -> Result<[Count; 2]> {
        let (length, before) = (self.program().length(), self.upstream.clone());
        let (is_unread, is_limited) = (self.launch.end == Table::UNREAD, self.is_limited());
        let is_overwritten = length == Length::PerRow || length == Length::PerPosition && !is_limited;
        let columns = || destinations.iter().flat_map(|destination| destination.columns);
        columns().try_for_each(|column| self.device.expect_same(column.device()))?;
        for (side, destination) in destinations.iter().enumerate() {
            self.launch.capacities[side] = destination.capacity;
            for (address, column) in self.launch.columns[side].iter_mut().zip(destination.columns) {
                *address = column.address();
            }
            // A plan that wants positions is given one more column than its items have.
            self.launch.columns[side][POSITIONS_COLUMN] =
                destination.columns.last().map_or(std::ptr::null_mut(), Region::address);
        }
        let access = if is_overwritten { Access::Overwrite } else { Access::Write };
        columns().for_each(|column| recording::note_use(column, access));
        if !is_overwritten {
            columns().try_for_each(|column| shorten_doubts(self.device, column))?;
        }
        if let Some(capacity) = self.own_capacity {
            self.launch.capacities[0] = capacity;
        } else if length == Length::PerRow {
            Error::unless_equal(self.rows, destinations[0].capacity)?;
        } else if length == Length::PerPosition && !is_unread {
            // Under a limit, the output need only be long enough.
            let capacity = destinations[0].capacity;
            Error::unless_equal(self.len(), if is_limited { capacity.min(self.len()) } else { capacity })?;
        }
        self.launch.tolerates_excess = tolerates_excess;

        let end = if is_unread { self.launch.capacities[0] } else { self.launch.end };
        let needs = self.program().needs(Pass::Main, &self.launch, end)?;
        let has_status = !is_overwritten || self.program().profile().fallible || is_unread;
        let zeroed = |words: usize| Zeroed::new(self.device, Purpose::Scratch, words.saturating_mul(size_of::<u64>()));
        let claims = needs.claim_words.or((length == Length::PerRow).then_some(1)).map(zeroed).transpose()?;
        self.launch.claims = claims.as_ref().map_or(std::ptr::null_mut(), |claims| claims.address().cast());
        if let Some(words) = needs.claim_words {
            self.launch.claim_words = words;
            self.pass(Pass::Claims, needs.grid, true)?;
        }
        // The first pass of row totals writes to the output, so the second must not fail.
        let scratch_bytes = if self.device.backend().runs_grids() { needs.grid.scratch_bytes } else { 0 };
        let _reserve = (length == Length::PerRow).then(|| Reserve::new(self.device, scratch_bytes)).transpose()?;
        if length == Length::PerRow {
            self.pass(Pass::Rows, self.program().needs(Pass::Rows, &self.launch, end)?.grid, false)?;
        }
        match (needs.sort, needs.split_bytes) {
            (Some(sort), _) => self.sort(sort, needs.grid, end, has_status)?,
            (_, Some(split_bytes)) => self.merge(Pass::Main, needs.grid, split_bytes, end, has_status)?,
            _ => self.pass(Pass::Main, needs.grid, has_status)?,
        }

        let outcome = std::mem::replace(&mut self.upstream, before);
        let added = outcome.as_slice();
        columns().for_each(|column| column.note_write(is_overwritten, &self.doubts, added));
        self.request.bindings.written.iter().for_each(|region| region.note_write(false, &self.doubts, added));
        Ok([0, 1].map(|side| Count {
            device: self.device.clone(),
            outcome: outcome.clone(),
            known: (!has_status || length == Length::PerRow).then_some(self.output_len()),
            side,
        }))
    }

    /// The offsets of the rows of the present range's result, which has `len` items. After a filter, it needs their
    /// positions, and must have waited for them.
    pub fn find_rows(&mut self, positions: Option<&Region>, len: usize) -> Result<Offsets> {
        // Offsets are trusted, so they must not come from a pass that was skipped.
        self.verify_arguments()?;
        let offsets = Region::unwritten(self.device, self.rows.saturating_add(1), size_of::<usize>())?;
        self.launch.columns[0][POSITIONS_COLUMN] = positions.map_or(std::ptr::null_mut(), Region::address);
        (self.launch.columns[1][0], self.launch.capacities) = (offsets.address(), [len, self.rows]);
        let needs = self.program().needs(Pass::Rows, &self.launch, self.launch.end)?;
        self.pass(Pass::Rows, needs.grid, false)?;
        self.verify_arguments()?;
        Ok(Offsets::trusted(offsets, 0, len))
    }
}

/// One outcome that has the foremost fault of these. A recording needs no such thing, so this is not part of one.
fn merged(device: &Device, outcomes: &[Arc<Outcome>]) -> Result<Arc<Outcome>> {
    let (merged, relay) = (Outcome::new(device)?, kernels::nothing(device).request.program);
    recording::keep_outcome(device, &merged);
    for outcome in outcomes {
        let mut launch = Launch { upstream: outcome.address(), status: merged.address(), ..Launch::BLANK };
        let grid = relay.needs(Pass::Main, &launch, 0)?.grid;
        queue(device, &*relay, Pass::Main, &mut launch, grid)?;
    }
    Ok(merged)
}

/// Keeps an output's doubts from piling up in a loop that writes part of it and never waits.
fn shorten_doubts(device: &Device, output: &Region) -> Result<()> {
    let doubts = output.doubts();
    if doubts.len() > MOST_DOUBTS {
        output.note_write(false, &doubts, &[merged(device, &doubts)?]);
    }
    Ok(())
}

/// Gives the launch its scratch, which others may have once this returns.
fn queue(device: &Device, program: &dyn Program, pass: Pass, launch: &mut Launch, grid: Grid) -> Result<()> {
    let backend = device.backend();
    if backend.runs_grids() && grid.blocks > i32::MAX as usize {
        return Err(Error::at(Cause::Overflow, MAX_LEN.min(launch.end)));
    }
    let scratch_bytes = if backend.runs_grids() { grid.scratch_bytes } else { 0 };
    let scratch = (scratch_bytes > 0).then(|| Zeroed::new(device, Purpose::Scratch, scratch_bytes)).transpose()?;
    launch.scratch = scratch.as_ref().map_or(std::ptr::null_mut(), |scratch| scratch.address().cast());
    launch.spans_per_warp = grid.spans_per_warp;
    device.tally(Tally::Launches, 1);
    // SAFETY: the launch was made from this program's own outline. Its memory is this device's, and whoever gets that
    // memory next is queued behind it.
    unsafe { backend.launch(program, pass, launch, grid) }
}
