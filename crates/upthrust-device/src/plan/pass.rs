//! What every launch does before its engine starts, on every back end.

use core::ops::Range;

use super::{Engine, Length, Plan, Start, Work};
use crate::arch;
use crate::columns::Columns;
use crate::fault::{Cause, Fault, Faults};
use crate::launch::{IMPURE_BODY, Launch, MAX_EXPANSIONS, MAX_LEN, Pass, Table};
use crate::output::SliceMut;
use crate::sink::Sink;
use crate::source::{OneToOne, Padded, Source, Stage, Step, View};
use crate::tile::{Batch, Layout, Span};

/// Supplies the offsets of a source's expansions.
///
/// # Safety
/// A table must hold the offsets of rows of the sizes that it was asked for, if the source is going to be read.
pub unsafe trait Prepare {
    /// The table for rows of these sizes, or [`Table::NONE`]. After that answer, later sizes are not ready to read.
    fn table(&mut self, sizes: &impl View<Item = usize>) -> Table;
}

/// Hands out the launch's finished tables and, in a pass for sizes, writes the next one.
struct Tables<'a, E, const WRITES: bool> {
    launch: &'a Launch,
    engine: &'a mut E,
    next: usize,
}

// SAFETY: the launch's tables were written by this plan's passes for sizes, in this order.
unsafe impl<E: Engine, const WRITES: bool> Prepare for Tables<'_, E, WRITES> {
    #[inline(always)]
    fn table(&mut self, sizes: &impl View<Item = usize>) -> Table {
        let (number, launch) = (self.next, self.launch);
        let mut table = launch.tables[number];
        self.next += 1;
        if !WRITES || number < launch.ready_tables {
            // The table's rows are read from the sizes' own source, so that must be as long as when it was written.
            if sizes.extent() != table.rows {
                arch::trap(IMPURE_BODY);
            }
            if table.total == Table::UNREAD {
                // SAFETY: an earlier pass wrote the table.
                table.total = unsafe { arch::read(table.offsets.add(table.rows)) };
            }
            return table;
        }
        if number == launch.ready_tables {
            if sizes.check().is_err() || sizes.extent() != table.rows {
                arch::trap(IMPURE_BODY);
            }
            // SAFETY: the sizes are checked, and the table has room for one more than their extent.
            unsafe { write_table(self.engine, Work { source: *sizes, range: 0..table.rows, launch }, table) };
        }
        Table::NONE
    }
}

/// What the scan of a table reads.
pub type TableInput<V> = Padded<Stage<V, Capping>>;

/// Caps a size just beyond what is countable. Sums may then wrap, since the first that is too large cannot.
#[derive(Clone, Copy)]
pub struct Capping;

impl OneToOne for Capping {}

impl Step<usize> for Capping {
    type Out = usize;

    #[inline(always)]
    fn apply(&self, _: usize, size: usize) -> Result<Option<usize>, Cause> {
        Ok(Some(size.min(MAX_LEN + 1)))
    }
}

/// Scans sizes into a table, and counts their total.
///
/// # Safety
/// As for an [`Engine`]'s methods, with room in the table for one more offset than there are sizes.
#[inline(always)]
unsafe fn write_table<V: View<Item = usize>>(engine: &mut impl Engine, work: Work<V>, table: Table) {
    let launch = work.launch;
    // SAFETY: the caller's promise; and only one thread finishes.
    unsafe {
        let ends = Ends(SliceMut::from_raw_parts(table.offsets.wrapping_add(1), table.rows));
        let sizes: TableInput<V> = Padded(Stage::new(work.source, Capping), 0);
        engine.scan(work.of(sizes), Start::Inclusive(None), &usize::wrapping_add, &ends, |total| {
            arch::write(table.offsets, 0);
            launch.set_count(0, total.unwrap_or(0));
        });
    }
}

/// The ends of rows, which must be countable.
struct Ends<'a>(SliceMut<'a, usize>);

impl Ends<'_> {
    #[inline(always)]
    fn admit(row: usize, end: usize) -> Result<(), Fault> {
        if end <= MAX_LEN { Ok(()) } else { Err(Fault::new(Cause::Overflow, row)) }
    }
}

impl Sink<usize> for Ends<'_> {
    const STREAM: usize = size_of::<usize>();

    #[inline(always)]
    unsafe fn put(&self, row: usize, end: usize) -> Result<(), Fault> {
        // SAFETY: the caller's promise.
        unsafe { self.0.put(row, end) }.and(Self::admit(row, end))
    }

    #[inline(always)]
    unsafe fn put_all<L: Layout>(&self, span: Span<L>, batch: &Batch<usize, L>, faults: &mut Faults) {
        // SAFETY: the caller's promise.
        unsafe { self.0.put_all(span, batch, faults) };
        let mut first_bad = L::ITEMS as u32;
        for step in 0..L::ITEMS {
            let item = L::ITEMS - 1 - step;
            if batch.get(span, item).is_some_and(|end| end > MAX_LEN) {
                first_bad = item as u32;
            }
        }
        if first_bad < L::ITEMS as u32 {
            faults.sift(Self::admit(span.position(first_bad as usize), usize::MAX));
        }
    }
}

/// The positions to run, if the plan's shapes are sound and its outputs fit.
///
/// Each launch runs the pipeline's body again, and safe code can make that give another plan than the host checked. So
/// this compares everything by which the host sized memory or the grid.
#[inline(always)]
unsafe fn admit<P: Plan>(plan: &mut P, launch: &Launch) -> Result<Range<usize>, Fault> {
    let (extent, len) = (plan.input().extent(), P::LENGTH.of(plan.input()));
    let shapes = plan.input().check().and(plan.check_outputs(len));
    let lacks_rows = P::LENGTH == Length::PerRow && len != launch.capacities[0];
    let mut end = launch.end;
    if end == Table::UNREAD {
        shapes?;
        end = extent;
        Fault::unless_equal(end, launch.capacities[0])?;
    } else if shapes.is_err()
        || lacks_rows
        || extent != launch.extent
        || plan.claim_words(end.wrapping_sub(launch.start)).is_some_and(|words| words != launch.claim_words)
        || plan.own_capacity().is_some_and(|own| own != launch.capacities[0])
    {
        // The host has checked all of this.
        arch::trap(IMPURE_BODY);
    }
    if !launch.limit.is_null() {
        // SAFETY: the launch is valid.
        end = end.min(launch.start.saturating_add(unsafe { arch::read(launch.limit) }));
    }
    Ok(launch.start..end)
}

/// In place of a pass, for code that serves them all.
pub const ANY_PASS: u8 = u8::MAX;

const fn may_be(compiled_for: u8, pass: Pass) -> bool {
    compiled_for == ANY_PASS || compiled_for == pass as u8
}

/// Runs one pass of a plan, or this thread's part of it. No code is made for a pass other than `PASS`.
///
/// # Safety
/// The launch must have been made for this plan and pass, and its memory and the plan's must be this processor's.
#[inline(always)]
pub unsafe fn run_pass<const PASS: u8, Marker, P>(engine: &mut impl Engine, pass: Pass, launch: &Launch, mut plan: P)
where
    P: Plan<Item: Columns<Marker>>,
{
    const { assert!(P::Input::PROFILE.expansions <= MAX_EXPANSIONS, "a pipeline can have at most four `expand`s") };
    // SAFETY: the launch is valid, and `admit` has compared the plan with it.
    unsafe {
        if !launch.upstream.is_null() {
            let inherited = Faults(arch::read(&raw const (*launch.upstream).fault));
            if inherited.0 != 0 {
                if engine.is_leader() {
                    launch.report(inherited);
                }
                return;
            }
        }
        if const { may_be(PASS, Pass::Sizes) } && pass == Pass::Sizes {
            return plan.input().prepare(&mut Tables::<_, true> { launch, engine, next: 0 });
        }
        plan.input().prepare(&mut Tables::<_, false> { launch, engine, next: 0 });
        let mut faults = Faults::default();
        let Some(range) = faults.sift(admit(&mut plan, launch)) else { return launch.report(faults) };
        let work = Work { source: *plan.input(), range, launch };
        if const { may_be(PASS, Pass::Claims) } && pass == Pass::Claims {
            return plan.claim(engine, work);
        }
        if const { may_be(PASS, Pass::Splits) } && pass == Pass::Splits {
            return plan.find_splits(engine, work, &P::Item::sink(&launch.columns[0], 0));
        }
        if const { may_be(PASS, Pass::Rows) } && pass == Pass::Rows {
            return plan.run_rows(engine, work, &P::Item::sink(&launch.columns[0], 0));
        }
        let mut first = 0;
        if matches!(P::LENGTH, Length::PerPosition | Length::Scattered) {
            first = work.range.start;
            if engine.is_leader() {
                launch.set_count(0, work.range.end - first);
            }
        }
        let sinks = [&P::Item::sink(&launch.columns[0], first), &P::Item::sink(&launch.columns[1], first)];
        if const { may_be(PASS, Pass::Round) } && pass == Pass::Round {
            return plan.run_round(engine, work, sinks[0]);
        }
        if const { may_be(PASS, Pass::Main) } {
            plan.run(engine, work, sinks);
        }
    }
}
