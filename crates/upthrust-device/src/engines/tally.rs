//! The kernel that combines integers into numbered bins, by atomics. Where the bins are few, each block or CPU task
//! tallies in bins of its own, and hands their totals on at the end. Where they are very few, a block has several copies,
//! so that its lanes seldom want the same word.

use core::marker::PhantomData;

use super::loading::{context, specialise, workspace_bytes};
use super::tuning::{COPIED_TALLY_BYTES, MOST_TALLIED_ITEMS, MOST_TALLY_BYTES, RESIDENT_TALLY_BLOCKS, TALLY_BLOCKS};
use crate::arch;
use crate::base::{Cause, Combine, Fault, Faults, Integer, Operator, Shape, TileLayout, Value, WARP_SIZE};
use crate::coop::block::Shared;
use crate::coop::{Batch, Span, block, warp};
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{GpuSize, Grid, Kernel, Launch, Source, Work};

/// The bins' words. Those of one significance lie together, so that neighbouring cells are in different banks.
const WORDS: Shared<u32> = Shared::at(0);

/// How weights of type `W` are combined. A total is an `i128`, which is zero for no weights.
///
/// # Safety
/// The unsafe methods need a cell below `cells`, whose words were zero at first.
#[allow(clippy::missing_safety_doc)]
pub trait Tallying<W>: Value {
    /// The words of shared memory that a cell takes.
    const WORDS: u32;

    fn total_of(self, weight: W) -> i128;
    fn join(self, left: i128, right: i128) -> i128;
    /// Adds each of a thread's weights, if it is present, to its cell.
    unsafe fn add<L: TileLayout>(self, cells: u32, get: impl Fn(usize) -> Option<(u32, W)>);
    unsafe fn read(self, cell: u32, cells: u32) -> i128;
}

/// Counts items.
#[derive(Clone, Copy)]
pub struct Ones;

impl Tallying<()> for Ones {
    const WORDS: u32 = 1;

    #[inline(always)]
    fn total_of(self, (): ()) -> i128 {
        1
    }

    #[inline(always)]
    fn join(self, left: i128, right: i128) -> i128 {
        (left as u64 + right as u64).into()
    }

    #[inline(always)]
    unsafe fn add<L: TileLayout>(self, _: u32, get: impl Fn(usize) -> Option<(u32, ())>) {
        for item in 0..L::ITEMS {
            if let Some((cell, ())) = get(item) {
                // SAFETY: the caller's promise.
                unsafe { arch::add_shared(WORDS.address(cell), 1) };
            }
        }
    }

    #[inline(always)]
    unsafe fn read(self, cell: u32, _: u32) -> i128 {
        // SAFETY: the caller's promise.
        unsafe { WORDS.read(cell) }.into()
    }
}

/// Combines integers by an operator. `O` says only whether that is a checked sum, whose totals are exact. The total of
/// `Min` or `Max` is the complement of the winner's rank.
#[derive(Clone, Copy)]
pub struct Weights<T, O>(pub Combine, pub PhantomData<fn() -> (T, O)>);

impl<T: Integer, O: Operator> Weights<T, O> {
    pub const IS_CHECKED: bool = Combine::of::<O, T>().is_checked();

    #[inline(always)]
    pub fn is_sum(self) -> bool {
        Self::IS_CHECKED || self.0.is_sum()
    }
}

impl<T: Integer, O: Operator> Tallying<T> for Weights<T, O> {
    const WORDS: u32 = size_of::<T>().div_ceil(4) as u32 + Self::IS_CHECKED as u32;

    #[inline(always)]
    fn total_of(self, weight: T) -> i128 {
        let format = self.0.format();
        match self.is_sum() {
            true => format.value_of(format.extend(weight)),
            false => T::from_bits(!self.0.rank(weight).to_bits()).to_bits().into(),
        }
    }

    #[inline(always)]
    fn join(self, left: i128, right: i128) -> i128 {
        if self.is_sum() { left + right } else { left.max(right) }
    }

    #[inline(always)]
    unsafe fn add<L: TileLayout>(self, cells: u32, get: impl Fn(usize) -> Option<(u32, T)>) {
        let words = Self::WORDS;
        // SAFETY: the caller's promise.
        unsafe {
            if !self.is_sum() {
                for item in 0..L::ITEMS {
                    if let Some((cell, weight)) = get(item) {
                        arch::max_shared(WORDS.address(cell * words), self.total_of(weight) as u64, 4 * words as usize);
                    }
                }
                return;
            }
            // All the items add one word before any looks at its carry, so that their atomics are under way together.
            let mut carries = [false; MOST_TALLIED_ITEMS];
            for word in 0..words {
                let (mut amounts, mut any_amount) = ([0; MOST_TALLIED_ITEMS], 0);
                for item in 0..L::ITEMS {
                    let part = get(item).map_or(0, |(_, weight)| (self.total_of(weight) >> (32 * word)) as u32);
                    (amounts[item], carries[item]) = part.overflowing_add(carries[item].into());
                    any_amount |= amounts[item];
                }
                // The upper words seldom change.
                if word == 0 || any_amount != 0 {
                    for item in 0..L::ITEMS {
                        if let Some((cell, _)) = get(item) {
                            let old = arch::add_shared(WORDS.address(word * cells + cell), amounts[item]);
                            carries[item] |= old.overflowing_add(amounts[item]).1;
                        }
                    }
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn read(self, cell: u32, cells: u32) -> i128 {
        let (words, is_sum, mut total) = (Self::WORDS, self.is_sum(), 0);
        for word in 0..words {
            // SAFETY: the caller's promise.
            let bits = unsafe { WORDS.read(if is_sum { word * cells + cell } else { cell * words + word }) };
            total |= i128::from(bits) << (32 * word);
        }
        if is_sum { total << (128 - 32 * words) >> (128 - 32 * words) } else { total }
    }
}

/// Hands the totals of a source of `(bin, weight)` to `deliver`, in any number of parts for each bin.
pub struct Tally<'a, S, M, D> {
    pub work: Work<'a, S>,
    pub method: M,
    pub bins: usize,
    /// The copies of the bins that each block has; see [`private_copies`]. With none, each weight is delivered by itself.
    pub copies: usize,
    /// Whether a bin out of range is a fault. Otherwise it is passed over.
    pub is_strict: bool,
    pub deliver: D,
}

struct Tiling<S>(PhantomData<S>);

impl<S: Source> TileLayout for Tiling<S> {
    const SHAPE: Shape = Shape::histogram(S::PROFILE);
}

/// How many copies of its own a block should have of that many bins, for that many items. It is zero or a power of two.
#[inline(always)]
pub fn private_copies<S: Source<Item = (usize, W)>, W, M: Tallying<W>>(bins: usize, items: usize) -> usize {
    let bytes = bins.max(1).saturating_mul(4 * M::WORDS as usize);
    let workspaces = (Tiling::<S>::SHAPE.warps * workspace_bytes::<S, Tiling<S>>()) as usize;
    if bytes > MOST_TALLY_BYTES.saturating_sub(workspaces) || bins > items {
        return 0;
    }
    1 << (COPIED_TALLY_BYTES.min(items / 16) / bytes.max(1)).clamp(1, WARP_SIZE as usize).ilog2()
}

impl<S: Source<Item = (usize, W)>, W: Value, M: Tallying<W>, D: Fn(usize, i128) + Sync> Tally<'_, S, M, D> {
    /// One more bin takes the items that are out of range, which costs less than a branch around each.
    #[inline(always)]
    fn cells(&self) -> u32 {
        (self.bins.wrapping_add(1) * self.copies) as u32
    }

    /// Whether a bin is in range.
    #[inline(always)]
    fn admits(&self, position: usize, bin: usize, faults: &mut Faults) -> bool {
        if bin >= self.bins && self.is_strict {
            faults.ok::<()>(Err(Fault::new(Cause::OutOfRange, position)));
        }
        bin < self.bins
    }

    /// Notes the first of a thread's bins that is out of range, if that is a fault.
    #[inline(always)]
    fn note_strays<L: TileLayout>(&self, span: Span<L>, batch: &Batch<(usize, W), L>, faults: &mut Faults) {
        let mut first = L::ITEMS as u32;
        for step in 0..L::ITEMS {
            let item = L::ITEMS - 1 - step;
            if batch.get(span, item).is_some_and(|(bin, _)| bin >= self.bins) {
                first = item as u32;
            }
        }
        if first < L::ITEMS as u32 {
            self.admits(span.position(first as usize), usize::MAX, faults);
        }
    }

    /// For a block that has no bins of its own. A delivery can take much code, so the items take turns at one copy of it.
    #[inline(always)]
    fn deliver_each<L: TileLayout>(&self, span: Span<L>, mut batch: Batch<(usize, W), L>, faults: &mut Faults) {
        for item in 0..arch::opaque(L::ITEMS as u32) as usize {
            arch::keep_rolled();
            if span.covers(item)
                && let Some((bin, weight)) = batch.get(span, 0)
                && self.admits(span.position(item), bin, faults)
            {
                (self.deliver)(bin, self.method.total_of(weight));
            }
            batch.drop_first();
        }
    }
}

impl<S: Source<Item = (usize, W)>, W: Value, M: Tallying<W>, D: Fn(usize, i128) + Sync> Kernel for Tally<'_, S, M, D> {
    fn grid(&self, gpu: GpuSize) -> Grid {
        let (shape, len) = (Tiling::<S>::SHAPE, self.work.len());
        let blocks = if self.copies > 0 && self.bins > TALLY_BLOCKS { RESIDENT_TALLY_BLOCKS } else { TALLY_BLOCKS };
        // A block should have more items than bins to hand on, and few enough that its totals fit their words.
        let spans = len.div_ceil(gpu.scale(blocks)).max(2 * self.cells() as usize).div_ceil(shape.tile());
        let shared_bytes = WORDS.end(self.cells() * M::WORDS) + shape.warps * workspace_bytes::<S, Tiling<S>>();
        Grid::new(shape, len, spans.clamp(1, i32::MAX as usize / shape.tile()), shared_bytes)
    }

    #[inline(always)]
    unsafe fn run_thread(&self, launch: &Launch) {
        arch::launch_bounds::<Tiling<S>>();
        let (Work { source, range, .. }, shape, cells, copies) =
            (&self.work, Tiling::<S>::SHAPE, self.cells(), self.copies as u32);
        let (mut context, mut cursor) =
            (context(WORDS.end(cells * M::WORDS), workspace_bytes::<S, Tiling<S>>()), S::Cursor::default());
        let warp = arch::block_idx_x() as usize * shape.warps as usize + block::warp_index() as usize;
        let own = |len: u32| {
            (0..len.div_ceil(shape.threads()))
                .map(|round| round * shape.threads() + arch::thread_idx_x())
                .filter(move |&index| index < len)
        };
        let copy = warp::lane() & copies.wrapping_sub(1);
        // SAFETY: the launch is as `grid` asked, the bins are in range, and barriers part the three uses of them.
        unsafe {
            own(cells * M::WORDS).for_each(|word| WORDS.write(word, 0));
            arch::sync_threads();
            for number in warp * launch.spans_per_warp..(warp + 1) * launch.spans_per_warp {
                let span = Span::<Tiling<S>>::nth(range, number);
                specialise(
                    source,
                    span,
                    &mut cursor,
                    #[inline(always)]
                    |span, cursor| {
                        let batch = source.load(span, cursor, &mut context);
                        if copies == 0 {
                            return self.deliver_each(span, batch, &mut context.faults);
                        }
                        self.note_strays(span, &batch, &mut context.faults);
                        let cell_of = |bin: usize| bin.min(self.bins) as u32 * copies + copy;
                        let get = |item| batch.get(span, item).map(|(bin, weight)| (cell_of(bin), weight));
                        self.method.add::<Tiling<S>>(cells, get);
                    },
                );
            }
            arch::sync_threads();
            for bin in own(if copies > 0 { self.bins as u32 } else { 0 }) {
                let mut total = 0;
                for turn in 0..copies {
                    total =
                        self.method.join(total, self.method.read(bin * copies + ((copy + turn) & (copies - 1)), cells));
                }
                if total != 0 {
                    (self.deliver)(bin as usize, total);
                }
            }
            launch.report(context.faults);
        }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, launch: &Launch, cores: &dyn Cores) {
        let chunks = self.work.chunks(4 * super::tuning::CPU_CHUNK);
        let (source, method, deliver) = (self.work.source, self.method, &self.deliver);
        cores.for_each(chunks.len(), &|number| {
            let (mut private, mut refused) = (vec![0; if self.copies > 0 { self.bins } else { 0 }], Faults::default());
            let visit = |position, (bin, weight): (usize, W)| match private.get_mut(bin) {
                Some(total) => *total = method.join(*total, method.total_of(weight)),
                None if self.admits(position, bin, &mut refused) => deliver(bin, method.total_of(weight)),
                None => {}
            };
            // SAFETY: the chunk is part of the range, and the launch is valid.
            unsafe { launch.report(source.walk(chunks[number].clone(), visit).and(refused)) };
            private
                .into_iter()
                .enumerate()
                .filter(|&(_, total)| total != 0)
                .for_each(|(bin, total)| deliver(bin, total));
        });
    }
}
