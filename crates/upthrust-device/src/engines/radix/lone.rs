//! The kernel that sorts a few thousand keys, which are one row, in one block.

use super::ends::Ends;
use super::key::Key;
use super::rank::{Share, ranking_end};
use super::tuning;
use super::tuning::LONE_ROW_ITEMS;
use crate::arch;
use crate::base::{Shape, TileLayout};
use crate::coop::block::Shared;
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{GpuSize, Grid, Kernel, Launch};

/// The most keys of that size that [`SortLoneRow`] takes.
pub const fn longest_lone_row(key_size: usize) -> usize {
    tuning::lone_row(key_size).tile()
}

/// Sorts up to [`longest_lone_row`] keys.
pub struct SortLoneRow<'a, K>(pub Ends<'a, K>);

impl<K> TileLayout for SortLoneRow<'_, K> {
    const SHAPE: Shape = tuning::lone_row(size_of::<K>());
}

impl<K: Key> SortLoneRow<'_, K> {
    const CODES: Shared<K> = Shared::at(ranking_end(Self::SHAPE.warps));
    const RANKS: Shared<u16> = Shared::at(Self::CODES.end(Self::SHAPE.tile() as u32));
}

impl<K: Key> Kernel for SortLoneRow<'_, K> {
    fn grid(&self, _: GpuSize) -> Grid {
        Grid::new(Self::SHAPE, 0, 1, Self::RANKS.end(Self::SHAPE.tile() as u32))
    }

    #[inline(always)]
    unsafe fn run_thread(&self, _: &Launch) {
        arch::launch_bounds::<Self>();
        let Ends { keys, order, .. } = self.0;
        let (len, has_ranks) = (keys.len() as u32, !self.0.ranks.is_empty());
        let share = Share::<Self>::of(len);
        let (mut codes, mut ranks) = ([K::zeroed(); LONE_ROW_ITEMS], [0; LONE_ROW_ITEMS]);
        for item in 0..Self::ITEMS {
            let key = keys.get(share.offset(item) as usize).unwrap_or(order.decode(order.last_code()));
            (codes[item], ranks[item]) = (key, share.offset(item) as u16);
        }
        for code in &mut codes {
            *code = order.encode(*code);
        }
        // SAFETY: the launch is as `grid` asks; every item has a slot of its own; and barriers part reads from writes,
        // those of the keys too.
        unsafe {
            // The compiler would copy the loop's body for each digit that it knew of.
            let (mut place, places) = (0, arch::opaque(size_of::<K>() as u32));
            loop {
                share.lay_out(share.count(|item| codes[item].digit(order, place)));
                share.place(
                    #[inline(always)]
                    |item| codes[item].digit(order, place),
                    #[inline(always)]
                    |item, slot| {
                        Self::CODES.write(slot, codes[item]);
                        if has_ranks {
                            Self::RANKS.write(slot, ranks[item]);
                        }
                    },
                );
                arch::sync_threads();
                place += 1;
                if place == places {
                    break;
                }
                share.for_each_group(
                    #[inline(always)]
                    |first| {
                        for item in first..first + Self::RUN {
                            codes[item] = Self::CODES.read(share.offset(item));
                            if has_ranks {
                                ranks[item] = Self::RANKS.read(share.offset(item));
                            }
                        }
                    },
                );
            }
            let mut slot = arch::thread_idx_x();
            while slot < len {
                let rank = if has_ranks { Self::RANKS.read(slot) } else { 0 };
                self.0.put(slot as usize, Self::CODES.read(slot), rank.into());
                slot += Self::SHAPE.threads();
            }
        }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, _: &Launch, _: &dyn Cores) {
        // SAFETY: the caller's promise.
        unsafe { super::cpu::sort_row(&self.0, 0, self.0.keys.len(), &mut Vec::new()) }
    }
}
