//! Writes the items of a source in their order: all of them, those that a filter keeps, or in two parts.

use crate::base::{Fault, Value, static_if};
use crate::engines::compact::Compaction;
use crate::engines::loop_compact::{self, Cells, CountingCells, WritingCells};
use crate::engines::map::ForEach;
use crate::protocol::{
    Accepts, Algorithm, Checked, Division, Fusing, Launches, Length, Nowhere, Nth, POSITIONS_COLUMN, Role, Room, Sink,
    Source, Target, Terms,
};
use crate::views::output::SliceMut;
use crate::views::stage::Stepping;
use crate::views::steps::{Mapping, Placing};

/// A map, or a compaction if the source filters.
#[derive(Clone, Copy)]
pub struct InOrder;

impl<S: Source> Algorithm<S> for InOrder {
    type Item = S::Item;
    const TERMS: Terms = Terms {
        kernels: if S::PROFILE.filters && loop_compact::suits::<S>() { 3 } else { 1 },
        ..Terms::one_kernel(if S::PROFILE.filters { Length::Counted } else { Length::PerPosition }, Division::Pieces)
    };

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<S>, output: Room<impl Sink<S::Item>>) {
        let sink = output.sink_for(<Self as Algorithm<S>>::TERMS.length);
        // SAFETY: the source is checked, and the sink has room for a result of this length.
        unsafe {
            static_if!(if const { S::PROFILE.filters } {
                let work = input.through(Stepping(Mapping(|item| (item, true)))).work();
                compact(on, &input, Compaction { work, sinks: [&sink] });
            } else {
                on.launch(Nth::<0>, ForEach { work: input.work(), sink });
            })
        }
    }
}

impl<S: Source> Fusing<S> for InOrder {
    const ACCEPTS: Accepts = Accepts::Maps;
}

/// Launches a compaction of the input. That of two long nested loops is counted first.
///
/// # Safety
/// As for [`Launches::launch`].
#[inline(always)]
unsafe fn compact<S: Source, T: Value, Flagged: Source<Item = (T, bool)>>(
    on: &mut impl Launches,
    input: &Checked<S>,
    compaction: Compaction<Flagged, impl Sink<T>, 1>,
) {
    // SAFETY: the caller's promise. The cells are of these positions, and are counted before they are written.
    unsafe {
        static_if!(if const { loop_compact::suits::<S>() } {
            let (cells, Compaction { work, sinks: [sink] }) = (Cells::new(on, &input.work()), &compaction);
            if on.when(cells.count() > 0) {
                on.launch_with(Nth::<1>, cells, |cells| CountingCells(input.work(), cells));
                on.launch_with(Nth::<2>, cells, |cells| WritingCells {
                    work: work.of(work.source),
                    sink: *sink,
                    cells,
                });
            }
            if on.when(cells.count() == 0) {
                on.launch(Nth::<0>, compaction);
            }
        } else {
            on.launch(Nth::<0>, compaction);
        })
    }
}

/// The same, where a compaction also stores the position of each item that it keeps.
pub struct KeepingPositions(());

impl KeepingPositions {
    /// # Safety
    /// If the source filters, its stage must have a column for positions.
    #[inline(always)]
    pub unsafe fn new() -> Self {
        Self(())
    }
}

impl<S: Source> Algorithm<S> for KeepingPositions {
    type Item = S::Item;
    const TERMS: Terms = <InOrder as Algorithm<S>>::TERMS;

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<S>, output: Room<impl Sink<S::Item>>) {
        static_if!(if const { !S::PROFILE.filters } {
            InOrder.launch(on, input, output);
        } else {
            let work = input.through(Stepping(Placing(|position, item| ((position, item), true)))).work();
            // SAFETY: the source is checked, and the column of positions has the same capacity as the sink.
            unsafe {
                let positions = SliceMut::from_raw_parts(work.launch.columns[POSITIONS_COLUMN].cast(), 0);
                let sink = WithPositions(positions, output.sink_for(Length::Counted));
                compact(on, &input, Compaction { work, sinks: [&sink] });
            }
        })
    }
}

struct WithPositions<'a, K>(SliceMut<'a, usize>, K);

impl<T: Copy, K: Sink<T>> Sink<(usize, T)> for WithPositions<'_, K> {
    #[inline(always)]
    unsafe fn put(&self, rank: usize, (position, item): (usize, T)) -> Result<(), Fault> {
        // SAFETY: the caller's promise.
        unsafe { self.0.put(rank, position).and(self.1.put(rank, item)) }
    }
}

/// Writes the items flagged `true` to one of the job's outputs, and the rest to the other.
pub struct Splitting<K>([K; 2]);

impl<K> Splitting<K> {
    /// The algorithm, and the target of its stage, for a job's two outputs.
    #[inline(always)]
    pub fn between(outputs: [Target<K>; 2]) -> (Self, Target<Nowhere>) {
        let [first, second] = outputs;
        // SAFETY: the stage counts its items into the job's result, so each output has room for its capacity.
        unsafe {
            let sink = |output: Target<K>| output.into_room(Length::Counted).sink_for(Length::Counted);
            (Self([sink(first), sink(second)]), Target::new(Nowhere, Role::Result))
        }
    }
}

impl<T: Value, S: Source<Item = (T, bool)>, K: Sink<T>> Algorithm<S> for Splitting<K> {
    type Item = ();
    const TERMS: Terms = Terms::one_kernel(Length::Counted, Division::Pieces);

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<S>, _: Room<impl Sink<()>>) {
        // SAFETY: the source is checked, and each sink has room for its capacity.
        unsafe { on.launch(Nth::<0>, Compaction { work: input.work(), sinks: [&self.0[0], &self.0[1]] }) }
    }
}
