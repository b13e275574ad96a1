//! The kernel that compacts the rows of a table, and reads most columns only for the rows that are kept.
//!
//! A warp first asks only which of its rows are kept, so the compiler drops all that the filter does not use. It lists
//! those in shared memory. Once their place in the output is known, it reads them again, whole.

use core::marker::PhantomData;

use super::loading::context;
use super::single_pass::Tile;
use super::tuning::LISTED_ROWS;
use crate::arch;
use crate::base::{Cause, Fault, Shape, TileLayout, Value, WARP_SIZE};
use crate::coop::block::Shared;
use crate::coop::{Counts, Span, warp};
use crate::protocol::{Grid, Sink, Source, Work};

/// Whether a source should be compacted so. Of a narrow row there is little to leave unread.
pub const fn suits<S: Source>() -> bool {
    let profile = S::PROFILE;
    profile.has_columns && profile.loaded > 16 && !profile.steps && !profile.is_overwritten
}

struct Tiling;

impl TileLayout for Tiling {
    const SHAPE: Shape = LISTED_ROWS;
}

/// How far each kept row lies from the warp's first.
type Offset = u16;
const WARP_BYTES: u32 = (LISTED_ROWS.span() * size_of::<Offset>()) as u32;

/// What a warp tests at once.
struct Round<S>(PhantomData<S>);

impl<S: Source> TileLayout for Round<S> {
    const SHAPE: Shape = Shape::tested_rows(S::PROFILE);
}

pub fn grid(len: usize) -> Grid {
    Tile::<[usize; 1], Tiling>::grid(len, 1, WARP_BYTES)
}

#[inline(always)]
pub unsafe fn run<T: Value, S: Source<Item = (T, bool)>>(Work { source, range, launch }: Work<S>, sink: &impl Sink<T>) {
    arch::launch_bounds::<Tiling>();
    let mut context = context(Tile::<[usize; 1], Tiling>::FREE, WARP_BYTES);
    let offsets = Shared::<Offset>::at(arch::anchored(context.workspace));
    // SAFETY: the launch is as `grid` asked, and the positions are within the range. Ranks are distinct, within the warp's
    // list, and written only below the capacity. The tile's barriers come between writing the list and reading it.
    unsafe {
        let Some((tile, number)) = Tile::<[usize; 1], Tiling>::draw(launch, &range, 1) else { return };
        let (share, mut count) = (Span::<Tiling>::nth(&range, number), 0);
        let mut first = 0;
        while first < share.len {
            arch::keep_rolled();
            let span = Span::<Round<S>>::nth(&(share.origin + first as usize..share.end()), 0);
            let batch = source.load(span, &mut S::Cursor::default(), &mut context);
            for item in 0..Round::<S>::ITEMS {
                let is_kept = matches!(batch.get(span, item), Some((_, true)));
                let keeping = arch::warp_vote_ballot(is_kept);
                if is_kept {
                    offsets.write(count + warp::votes_before(keeping), (first + span.offset(item)) as Offset);
                }
                count += keeping.count_ones();
            }
            first += Span::<Round<S>>::CAPACITY;
        }
        let published = tile.publish(Some([count as usize]), &Counts);
        let finish = |total: Option<[usize; 1]>| launch.finish_count(0, total.unwrap_or([0])[0]);
        let [start] = tile.resolve(published, None, &Counts, finish).unwrap_or([0]);

        let (fitting, mut rank) = (launch.capacities[0].saturating_sub(start).min(count as usize) as u32, warp::lane());
        while rank < fitting {
            arch::keep_rolled();
            let position = share.origin + usize::from(offsets.read(rank));
            match source.read(position) {
                Ok(Some((item, true))) => _ = sink.put(start + rank as usize, item),
                // An impure filter has dropped the row this time, which leaves a gap that nobody may read.
                _ => _ = context.faults.ok::<()>(Err(Fault::new(Cause::Invalid, position))),
            }
            rank += WARP_SIZE;
        }
        launch.report(context.faults);
    }
}
