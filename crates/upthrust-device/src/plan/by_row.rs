//! The plan of a result that keeps its source's rows.
//!
//! A filter's main pass stores the position of each kept item beside it. A second pass finds where each row starts
//! among those, so the memory follows what is kept.

use super::{ByRow, Engine, Length, Plan, Work, kind};
use crate::arch;
use crate::fault::Fault;
use crate::launch::{IMPURE_BODY, POSITIONS_COLUMN};
use crate::output::SliceMut;
use crate::sealed::Sealed;
use crate::sink::Sink;
use crate::source::{Placing, Slice, Source, Stage, tabulate};

pub struct KeepingRows<S>(pub S);

impl<S> Sealed for KeepingRows<S> {}

impl<S: Source> ByRow for KeepingRows<S> {}

impl<S: Source> Plan for KeepingRows<S> {
    type Item = S::Item;
    type Kind = kind::Rows;
    type Input = S;
    const LENGTH: Length = <S as Plan>::LENGTH;
    const RUNS_IN_PIECES: bool = true;

    #[inline(always)]
    fn input(&mut self) -> &mut S {
        &mut self.0
    }

    #[inline(always)]
    unsafe fn run<K: Sink<S::Item>>(&self, engine: &mut impl Engine, work: Work<S>, [sink, _]: [&K; 2]) {
        // SAFETY: the caller's promise, and the column of positions has the same capacity as the rest.
        unsafe {
            if const { S::PROFILE.filters } {
                let positions = SliceMut::from_raw_parts(work.launch.columns[0][POSITIONS_COLUMN].cast(), 0);
                let placed = Stage::new(self.0, Placing(|position, item| ((position, item), true)));
                engine.compact(work.of(placed), [&WithPositions(positions, sink)]);
            } else {
                engine.for_each(work, sink);
            }
        }
    }

    #[inline(always)]
    unsafe fn run_rows(
        &self,
        engine: &mut impl Engine,
        Work { source, range, launch }: Work<S>,
        _: &impl Sink<S::Item>,
    ) {
        let [kept, rows] = launch.capacities;
        if rows != source.row_count() {
            arch::trap(IMPURE_BODY);
        }
        let (first, last) = (range.start, range.end);
        // SAFETY: each row has a start, as has the end; and the launch has `kept` positions and an offset for each row.
        unsafe {
            let positions = Slice::<usize>::from_raw_parts(launch.columns[0][POSITIONS_COLUMN].cast(), kept);
            let offsets = tabulate(rows + 1, move |row| {
                let start = source.row_start(row).max(first).min(last);
                if const { S::PROFILE.filters } { positions.partition_point(|&at| at < start) } else { start - first }
            });
            let output = SliceMut::<usize>::from_raw_parts(launch.columns[1][0].cast(), rows + 1);
            engine.for_each(Work { source: offsets, range: 0..rows + 1, launch }, &output);
        }
    }
}

struct WithPositions<'a, K>(SliceMut<'a, usize>, &'a K);

impl<T: Copy, K: Sink<T>> Sink<(usize, T)> for WithPositions<'_, K> {
    #[inline(always)]
    unsafe fn put(&self, rank: usize, (position, item): (usize, T)) -> Result<(), Fault> {
        // SAFETY: the caller's promise.
        unsafe { self.0.put(rank, position).and(self.1.put(rank, item)) }
    }
}
