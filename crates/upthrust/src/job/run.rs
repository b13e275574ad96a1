//! Launches a job's passes, and passes its faults on to what it writes.

use std::ops::{Bound, Range};
use std::sync::Arc;

use upthrust_device::internal::{Divisor, Grid, Launch, Length, MAX_LEN, Pass, Table};

use super::program::{Outline, Program};
use super::{Bindings, Count};
use crate::device::Tally;
use crate::memory::{Allocation, Outcome, Region, resolve};
use crate::{Cause, Device, Error, Result, kernels};

/// All that a job knows, whatever its plan's type.
pub(super) struct Request<'a> {
    pub program: Box<dyn Program + 'a>,
    pub bindings: Bindings<'a>,
    pub range: (Bound<usize>, Bound<usize>),
    pub limit: Option<&'a Count>,
    pub parts: Divisor,
}

/// The columns that take one of a plan's outputs, and the items that each holds.
#[derive(Clone, Copy, Default)]
pub(super) struct Destination<'a> {
    pub columns: &'a [Region],
    pub capacity: usize,
}

/// A job whose expansions have their offsets, and which can be launched.
pub(super) struct Run<'a> {
    request: &'a Request<'a>,
    pub device: &'a Device,
    launch: Launch,
    /// The doubts of the arguments.
    doubts: Vec<Arc<Outcome>>,
    /// One outcome that stands for those, and for the passes so far.
    upstream: Option<Arc<Outcome>>,
    pub tables: Vec<(Region, Table)>,
    own_capacity: Option<usize>,
}

impl<'a> Run<'a> {
    /// With `sized_by_output`, a last expansion's length is not waited for, but checked on the device.
    pub fn prepare(request: &'a Request<'a>, sized_by_output: bool) -> Result<Self> {
        let Request { program, bindings, range, limit, parts } = request;
        let device = bindings.device.expect("a launcher binds a device or some memory");
        let mut run = Self {
            request,
            device,
            launch: Launch { parts: *parts, ..Launch::BLANK },
            doubts: Vec::new(),
            upstream: None,
            tables: Vec::new(),
            own_capacity: None,
        };
        let mut doubts = Vec::new();
        for region in bindings.read.iter().chain(&bindings.written) {
            device.expect_same(region.device())?;
            doubts.extend(region.doubts());
        }
        if let Some(limit) = limit {
            device.expect_same(&limit.device)?;
            doubts.extend(limit.outcome.clone());
        }
        run.absorb(doubts)?;

        let is_whole = *range == (Bound::Unbounded, Bound::Unbounded) && limit.is_none();
        let may_leave_unread = sized_by_output && is_whole && program.length() == Length::PerPosition;
        let mut is_unread = false;
        loop {
            match program.outline(&run.launch)? {
                Outline::Table { rows, shapes, grid } => {
                    Error::unless_sound(shapes)?;
                    is_unread = may_leave_unread && run.tables.len() + 1 == program.profile().expansions;
                    run.write_table(rows, grid, is_unread)?;
                }
                Outline::Ready { extent, shapes, own_capacity } => {
                    run.own_capacity = own_capacity;
                    run.launch.end = Table::UNREAD;
                    if !is_unread {
                        Error::unless_sound(shapes)?;
                        Range { start: run.launch.start, end: run.launch.end } = resolve(*range, extent)?;
                    }
                    break;
                }
            }
        }
        if let Some(limit) = limit {
            run.launch.end = run.launch.end.min(run.launch.start.saturating_add(limit.known.unwrap_or(usize::MAX)));
            run.launch.limit = limit.address().unwrap_or_default();
        }
        Ok(run)
    }

    /// The most positions that it can run.
    pub fn len(&self) -> usize {
        self.launch.end - self.launch.start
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
        let (merged, relay) = (Outcome::new(self.device)?, kernels::nothing(self.device).request);
        for outcome in doubts {
            let launch = Launch { upstream: outcome.address(), status: merged.address(), ..Launch::BLANK };
            queue(self.device, &*relay.program, Pass::Main, launch, relay.program.needs(&launch, 0)?.grid)?;
        }
        self.upstream = Some(merged);
        Ok(())
    }

    /// Queues a pass. With `has_status`, it becomes the upstream of what follows.
    fn pass(&mut self, pass: Pass, grid: Grid, has_status: bool) -> Result<()> {
        let mut launch = self.launch;
        let outcome = has_status.then(|| Outcome::new(self.device)).transpose()?;
        if let Some(upstream) = self.upstream.as_ref().filter(|upstream| !upstream.is_known_clean()) {
            launch.upstream = upstream.address();
        }
        if let Some(outcome) = &outcome {
            launch.status = outcome.address();
        }
        queue(self.device, &*self.request.program, pass, launch, grid)?;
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

    /// Queues the work. It may be called again, with larger outputs.
    pub fn execute(&mut self, destinations: [Destination; 2], tolerates_excess: bool) -> Result<[Count; 2]> {
        let (program, length) = (&self.request.program, self.request.program.length());
        let (is_unread, is_limited) = (self.launch.end == Table::UNREAD, self.request.limit.is_some());
        let is_overwritten = length == Length::PerPosition && !is_limited;
        let columns = || destinations.iter().flat_map(|destination| destination.columns);
        columns().try_for_each(|column| self.device.expect_same(column.device()))?;
        for (side, destination) in destinations.iter().enumerate() {
            self.launch.capacities[side] = destination.capacity;
            for (address, column) in self.launch.columns[side].iter_mut().zip(destination.columns) {
                *address = column.address();
            }
        }
        if let Some(capacity) = self.own_capacity {
            self.launch.capacities[0] = capacity;
        } else if length == Length::PerPosition && !is_unread {
            // Under a limit, the output need only be long enough.
            let capacity = destinations[0].capacity;
            Error::unless_equal(self.len(), if is_limited { capacity.min(self.len()) } else { capacity })?;
        }
        self.launch.tolerates_excess = tolerates_excess;

        let end = if is_unread { self.launch.capacities[0] } else { self.launch.end };
        let needs = program.needs(&self.launch, end)?;
        let has_status = length != Length::PerPosition || program.profile().fallible || is_unread || is_limited;
        let claims = Allocation::zeroed(self.device, needs.claim_words.unwrap_or(0).saturating_mul(size_of::<u64>()))?;
        if let Some(words) = needs.claim_words {
            (self.launch.claims, self.launch.claim_words) = (claims.address().cast(), words);
            self.pass(Pass::Claims, needs.grid, true)?;
        }
        self.pass(Pass::Main, needs.grid, has_status)?;

        let added = self.upstream.as_slice();
        columns().for_each(|column| column.note_write(is_overwritten, &self.doubts, added));
        self.request.bindings.written.iter().for_each(|region| region.note_write(false, &self.doubts, added));
        Ok([0, 1].map(|side| Count {
            device: self.device.clone(),
            outcome: self.upstream.clone(),
            known: (!has_status).then_some(self.len()),
            side,
        }))
    }
}

fn queue(device: &Device, program: &dyn Program, pass: Pass, mut launch: Launch, grid: Grid) -> Result<()> {
    let backend = device.backend();
    if backend.runs_grids() && grid.blocks > i32::MAX as usize {
        return Err(Error::at(Cause::Overflow, MAX_LEN.min(launch.end)));
    }
    let scratch = Allocation::zeroed(device, if backend.runs_grids() { grid.scratch_bytes } else { 0 })?;
    (launch.scratch, launch.spans_per_warp) = (scratch.address().cast(), grid.spans_per_warp);
    device.tally(Tally::Launches, 1);
    // SAFETY: the launch was made from this program's own outline. Its memory is this device's, and whoever gets that
    // memory next is queued behind it.
    unsafe { backend.launch(program, pass, &launch, grid) }
}
