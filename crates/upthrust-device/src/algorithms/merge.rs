//! Writes a whole merge or set operation. One pass finds where each tile starts in the inputs, and the next merges the
//! tiles.

use super::in_order::InOrder;
use crate::base::{Faults, Value, static_if};
use crate::engines::map::ForEach;
use crate::engines::merge::set_tiles::{CombineTiles, tile_len};
use crate::engines::merge::splits::{FindSplits, Splits};
use crate::engines::merge::tiled::{MergeTiles, Tiling};
use crate::protocol::{
    Accepts, Algorithm, Checked, Division, Fusing, Launches, Length, Nth, Place, Room, Schedule, Sink, Source, Spill,
    Step, Stop, Target, Terms, Unchanged, View,
};
use crate::views::merge::inputs::{Comparison, Pick};
use crate::views::merge::merging::Merging;
use crate::views::merge::sets::Combining;
use crate::views::stage::Stepping;

/// Whether whole blocks can merge the items of type `T` of this source, and hold what is made of them.
pub const fn suits_tiles<S: Source, T, U>() -> bool {
    !S::PROFILE.fallible && Tiling::<T, U>::IS_WORTHWHILE
}

/// The algorithm of a merge. One that does not [suit tiles](suits_tiles) is read as any view is.
#[derive(Clone, Copy)]
pub struct TiledMerge;

impl<T: Value, U: Value, A, B, F, M> Algorithm<Merging<A, B, F, M>> for TiledMerge
where
    A: View<Item = T>,
    B: View<Item = T>,
    F: Comparison<T>,
    M: Fn(Pick<T>) -> U + Value,
{
    type Item = U;
    const TERMS: Terms = Terms { kernels: 2, length: Length::PerPosition, division: Division::Pieces, can_fail: false };

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<Merging<A, B, F, M>>, output: Room<impl Sink<U>>) {
        let (work, sink, tile_len) = (input.work(), output.sink_for(Length::PerPosition), Tiling::<T, U>::LEN);
        let (inputs, first, len) = (work.source.inputs, work.range.start, work.len());
        let splits = Splits::new(on, len, tile_len);
        // SAFETY: the views are checked, the range is within the merge, and the sink has room for each position.
        unsafe {
            static_if!(if const { suits_tiles::<Merging<A, B, F, M>, T, U>() } {
                if on.runs_grids() {
                    on.launch_with(Nth::<0>, splits, |splits| {
                        FindSplits::new(
                            splits,
                            (len, tile_len),
                            #[inline(always)]
                            |offset| {
                                let faults = &mut Faults::default();
                                Some(inputs.split_in_units::<false>(
                                    first + offset,
                                    inputs.whole().start,
                                    tile_len,
                                    faults,
                                ))
                            },
                        )
                    });
                }
                on.begin_writing();
                on.launch_with(Nth::<1>, splits, |splits| MergeTiles { work, splits, sink });
            } else {
                on.launch(Nth::<1>, ForEach { work, sink });
            })
        }
    }
}

impl<S: Source> Fusing<S> for TiledMerge
where
    Self: Algorithm<S>,
{
    const ACCEPTS: Accepts = Accepts::Maps;
}

/// The algorithm of a set operation, followed by a step. That step sees the positions of the merge, so a filter
/// after a set operation is run, and paged, in the same pieces as the operation itself.
#[derive(Clone, Copy)]
pub struct TiledSets<G>(pub G);

impl<T: Value, U: Value, A, B, F, M, G: Step<U>> Algorithm<Combining<A, B, F, M>> for TiledSets<G>
where
    A: View<Item = T>,
    B: View<Item = T>,
    F: Comparison<T>,
    M: Fn(Pick<T>) -> U + Value,
{
    type Item = G::Out;
    const TERMS: Terms =
        Terms { kernels: 2, length: Length::Counted, division: Division::Pieces, can_fail: G::FALLIBLE };

    #[inline(always)]
    fn launch(&self, on: &mut impl Launches, input: Checked<Combining<A, B, F, M>>, output: Room<impl Sink<G::Out>>) {
        static_if!(if const { !suits_tiles::<Combining<A, B, F, M>, T, G::Out>() } {
            InOrder.launch(on, input.through(Stepping(self.0)), output);
        } else {
            let (work, sink, tile_len) = (input.work(), output.sink_for(Length::Counted), tile_len::<T, G::Out>());
            let (source, first, len) = (work.source, work.range.start, work.len());
            let splits = Splits::new(on, len, tile_len);
            // SAFETY: the views are checked, the range is within the merge, and the sink has room for the capacity.
            unsafe {
                if on.runs_grids() {
                    on.launch_with(Nth::<0>, splits, |splits| {
                        FindSplits::new(
                            splits,
                            (len, tile_len),
                            #[inline(always)]
                            |offset| Some(source.split(first + offset, tile_len, &mut Faults::default())),
                        )
                    });
                }
                on.begin_writing();
                on.launch_with(Nth::<1>, splits, |splits| CombineTiles { work, splits, step: self.0, sink });
            }
        })
    }
}

impl<T: Value, U: Value, A, B, F, M> Fusing<Combining<A, B, F, M>> for TiledSets<Unchanged>
where
    A: View<Item = T>,
    B: View<Item = T>,
    F: Comparison<T>,
    M: Fn(Pick<T>) -> U + Value,
{
    const ACCEPTS: Accepts = Accepts::AnyStep;

    #[inline(always)]
    fn stage<At: Place, G: Step<U>>(
        &self,
        on: &mut impl Schedule,
        source: &Combining<A, B, F, M>,
        step: G,
        target: Target<impl Sink<G::Out>>,
    ) -> Result<Spill, Stop> {
        static_if!(if const { G::FALLIBLE || G::FILTERS } {
            on.stage::<At, _, _>(source, &TiledSets(step), target)
        } else {
            on.stage::<At, _, _>(source, self, target.after(step))
        })
    }
}
