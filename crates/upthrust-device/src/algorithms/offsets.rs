//! Scans the sizes of rows into their offsets.

use crate::arch;
use crate::base::{Cause, Fault, Faults, MAX_LEN, Start, TileLayout};
use crate::coop::{Batch, Span};
use crate::engines::scan::PrefixScan;
use crate::protocol::{
    Algorithm, Checked, Division, Launches, Length, Nth, Place, Role, Room, Schedule, Sink, Stamp, Stop, Target, Terms,
    View,
};
use crate::views::decorated::padded;
use crate::views::expand::segments::Segments;
use crate::views::output::SliceMut;
use crate::views::slice::Slice;
use crate::views::steps::Stages;

/// Runs the stage that finds the offsets of rows of these sizes, which are prepared. Its kernel has the number `At`.
#[inline(always)]
pub fn scan_sizes<At: Place, V: View<Item = usize>>(
    on: &mut impl Schedule,
    sizes: &V,
    stamp: Stamp,
) -> Result<Segments<'static>, Stop> {
    let offsets = on.launch().columns[0].cast::<usize>();
    // SAFETY: the stage's column has one more offset than there are sizes. Its spill is a scan that starts at zero,
    // and it outlives the launches that read it.
    unsafe {
        let ends = Ends(SliceMut::from_raw_parts(offsets.wrapping_add(1), 0));
        let spill = on.stage::<At, _, _>(sizes, &ScanningSizes, Target::new(ends, Role::Offsets(stamp)))?;
        let offsets = Slice::from_raw_parts(spill.items.cast(), spill.origins.rows + 1);
        Ok(Segments::from_raw_parts(offsets, 0, spill.len))
    }
}

/// It counts the total of the sizes.
struct ScanningSizes;

impl<V: View<Item = usize>> Algorithm<V> for ScanningSizes {
    type Item = usize;
    const TERMS: Terms = Terms { can_fail: true, ..Terms::one_kernel(Length::Counted, Division::Indivisible) };

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<V>, output: Room<impl Sink<usize>>) {
        let work = input.work();
        let launch = work.launch;
        // A size is capped just beyond what is countable. Sums may then wrap, since the first that is too large cannot.
        let work = work.of(padded(work.source.map(|size| size.min(MAX_LEN + 1)), 0));
        let (sink, start) = (output.sink_for(Length::Counted), Start::Inclusive(None));
        // SAFETY: the sizes are checked, the sink has room for the end of each row, and only one thread finishes.
        unsafe {
            let finish = |total: Option<usize>| {
                arch::write(launch.columns[0].cast(), 0usize);
                launch.set_count(0, total.unwrap_or(0));
            };
            on.launch(Nth::<0>, PrefixScan { work, start, operation: &usize::wrapping_add, sink, finish });
        }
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
    unsafe fn put_all<L: TileLayout>(&self, span: Span<L>, batch: &Batch<usize, L>, faults: &mut Faults) {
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
            faults.ok(Self::admit(span.position(first_bad as usize), usize::MAX));
        }
    }
}
