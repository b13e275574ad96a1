//! The loop on a GPU.
//!
//! The tiles of all steps have consecutive tickets. A block draws one, and waits until its step is open. Whichever
//! block finishes a step opens the next, or runs it alone if it is one tile. Only a running block holds a ticket, so
//! the loop ends however few blocks run at once.

use super::cells::Wide;
use super::tuning::{FRONTIER, FRONTIER_BLOCKS, FRONTIER_PAUSES_NS};
use super::{Entry, Frontiers, List, Row, Size, Sizes, Step, Steps};
use crate::arch;
use crate::base::{Shape, TileLayout, WARP_SIZE};
use crate::coop::block::Shared;
use crate::coop::warp::LAST_LANE;
use crate::coop::{block, warp};
use crate::protocol::{GpuSize, Grid, Launch};

const SPAN: u32 = FRONTIER.span() as u32;
/// For each warp and output, the rows that the warp has found.
const FOUND: Shared<Row> = Shared::at(0);
const TASK_ADDRESS: u32 = FOUND.end(FRONTIER.warps * 2 * SPAN);
/// In place of the number of open tickets, once the loop has ended.
const ENDED: u64 = u64::MAX;

struct Tiles;

impl TileLayout for Tiles {
    const SHAPE: Shape = FRONTIER;
}

/// Gives a value a line of the cache to itself.
#[repr(C, align(128))]
struct Alone<T>(T);

/// Where the blocks meet. It is followed by the open step's first [`Task`].
#[repr(C)]
struct Board {
    sizes: Alone<Sizes>,
    arrived: Alone<Wide>,
    drawn: Alone<Wide>,
    open: Alone<Wide>,
    finished: Alone<Wide>,
}

/// A tile of a step. Each pair of words starts at a multiple of 8 bytes, or the whole would go to local memory.
#[derive(Clone, Copy)]
#[repr(C)]
struct Task<Phase> {
    first_ticket: u64,
    size: Size,
    step: Step<Phase>,
    /// The items of each thread.
    trips: u32,
    /// Zero once the loop has ended.
    tiles: u32,
    tile: u32,
}

impl<Phase> Task<Phase> {
    /// A step of one tile, which needs no ticket.
    #[inline(always)]
    fn alone(step: Step<Phase>, size: Size) -> Self {
        Self { first_ticket: 0, step, size, trips: 1, tiles: 1, tile: 0 }
    }
}

pub fn grid<Phase: Copy>(widest: usize, gpu: GpuSize) -> Grid {
    Grid {
        blocks: widest.div_ceil(FRONTIER.tile()).clamp(1, gpu.scale(FRONTIER_BLOCKS)),
        threads: FRONTIER.threads(),
        shared_bytes: Shared::<Task<Phase>>::at(TASK_ADDRESS).end(1),
        // With room to align the board.
        scratch_bytes: align_of::<Board>() + size_of::<Board>() + size_of::<Task<Phase>>(),
        spans_per_warp: 1,
    }
}

/// # Safety
/// The loop must be as [`Frontiers`] says, and the launch as [`grid`] asks.
#[inline(always)]
pub unsafe fn run<S: Steps>(frontiers: &Frontiers<S>, launch: &Launch) {
    arch::launch_bounds::<Tiles>();
    let board = launch.scratch.map_addr(|address| address.next_multiple_of(align_of::<Board>())).cast::<Board>();
    // SAFETY: the scratch holds a zeroed board and a task, and barriers part the uses of shared memory.
    unsafe {
        let dealer = Dealer { frontiers, board: &*board, posted: board.add(1).cast() };
        let mut has_task = false;
        if arch::thread_idx_x() == 0 {
            has_task = dealer.board.arrived.0.add(1) == 0 && dealer.open(frontiers.steps.first());
        }
        loop {
            if arch::thread_idx_x() == 0 && !has_task {
                dealer.draw();
            }
            arch::sync_threads();
            let task = Dealer::<S>::DEALT.read(0);
            if task.tiles == 0 {
                return;
            }
            visit_span(frontiers, &dealer.board.sizes.0, task);
            arch::sync_threads();
            if arch::thread_idx_x() == 0 {
                has_task = dealer.finish();
            }
        }
    }
}

/// The thread that gets its block's tasks. A method that returns `true` has dealt one.
struct Dealer<'a, S: Steps> {
    frontiers: &'a Frontiers<'a, S>,
    board: &'a Board,
    /// It is written only while no ticket is open, and read only with an open ticket.
    posted: *mut Task<S::Phase>,
}

impl<S: Steps> Dealer<'_, S> {
    const DEALT: Shared<Task<S::Phase>> = Shared::at(TASK_ADDRESS);

    /// Reports that the task that was dealt is done. If it was the last of its step, it opens the next.
    #[inline(always)]
    unsafe fn finish(&self) -> bool {
        // SAFETY: this thread dealt it.
        let done = unsafe { Self::DEALT.read(0) };
        if done.tiles > 1 {
            arch::thread_fence();
            if self.board.finished.0.add(1) + 1 < done.first_ticket + u64::from(done.tiles) {
                return false;
            }
            arch::thread_fence();
        }
        let Some(step) = self.frontiers.steps.next(done.step, |list| self.board.sizes.0.is_empty(list)) else {
            self.board.open.0.announce(ENDED);
            return false;
        };
        // SAFETY: the step before is finished.
        unsafe { self.open(step) }
    }

    #[inline(always)]
    unsafe fn open(&self, step: Step<S::Phase>) -> bool {
        let size = self.frontiers.begin(step, &self.board.sizes.0);
        // SAFETY: the block waits for its task, and no ticket is open.
        unsafe {
            if size.items <= FRONTIER.threads() {
                Self::DEALT.write(0, Task::alone(step, size));
                return true;
            }
            let trips = (size.items / FRONTIER.threads() / arch::grid_dim_x().max(2)).clamp(1, FRONTIER.items as u32);
            let (first_ticket, tiles) = (self.board.open.0.get(), size.items.div_ceil(trips * FRONTIER.threads()));
            arch::write(self.posted, Task { first_ticket, trips, tiles, ..Task::alone(step, size) });
            arch::thread_fence();
            self.board.open.0.announce(first_ticket + u64::from(tiles));
        }
        false
    }

    /// Waits for a ticket's turn, or for the end, and deals that.
    #[inline(always)]
    unsafe fn draw(&self) {
        let (ticket, mut pause) = (self.board.drawn.0.add(1), FRONTIER_PAUSES_NS.0);
        let mut open = self.board.open.0.get();
        while open <= ticket {
            arch::pause_between_polls(pause);
            pause = (2 * pause).min(FRONTIER_PAUSES_NS.1);
            open = self.board.open.0.get();
        }
        // SAFETY: the block waits for its task, and unless the loop has ended the ticket is open.
        unsafe {
            if open == ENDED {
                return Self::DEALT
                    .write(0, Task { tiles: 0, ..Task::alone(self.frontiers.steps.first(), Size::EMPTY) });
            }
            arch::thread_fence();
            let task = arch::read(self.posted);
            Self::DEALT.write(0, Task { tile: (ticket - task.first_ticket) as u32, ..task });
        }
    }
}

/// The row that holds a position. The whole warp must call it.
#[inline(always)]
unsafe fn row_of<S: Steps>(frontiers: &Frontiers<S>, task: Task<S::Phase>, position: u32) -> u32 {
    let (first, last) = task.size.rows_around(position);
    // SAFETY: the rows before the last are on the list.
    let is_before = |row: usize| unsafe { frontiers.entry(task.step.input, first + row as u32) }.end <= position;
    first + warp::bisect_together(0..(last - first) as usize, is_before) as u32
}

/// This warp's part of a tile.
#[inline(always)]
unsafe fn visit_span<S: Steps>(frontiers: &Frontiers<S>, sizes: &Sizes, task: Task<S::Phase>) {
    let (Task { step, size, .. }, warp, lane) = (task, block::warp_index(), warp::lane());
    let start = (task.tile as usize * FRONTIER.warps as usize + warp as usize) * (task.trips * WARP_SIZE) as usize;
    if start >= size.items as usize {
        return;
    }
    let (mut first, mut left) = (start as u32, (size.items - start as u32).min(task.trips * WARP_SIZE));
    let mut found = [Size::EMPTY; 2];
    // SAFETY: only rows on the list are read, and each output has a slot in shared memory for each of the span's items.
    unsafe {
        let mut row = row_of(frontiers, task, first);
        while left > 0 {
            // No row is empty, so 32 rows hold the next 32 items.
            let is_listed = lane < size.rows - row;
            let near = if is_listed { frontiers.entry(step.input, row + lane) } else { Entry { id: 0, end: u32::MAX } };
            let (len, mut holder) = (left.min(WARP_SIZE), 0);
            let position = first + lane.min(len - 1);
            for bit in 0..WARP_SIZE.ilog2() {
                let further = holder + (WARP_SIZE >> (bit + 1));
                if arch::warp_shuffle_idx(near.end, further - 1) <= position {
                    holder = further;
                }
            }
            let visit = arch::warp_shuffle_idx(near, holder).visit(position, size);
            (first, left) = (first + len, left - len);
            row += arch::warp_vote_ballot(near.end <= first).count_ones();

            let rows = if lane < len { frontiers.steps.visit(step, visit) } else { [Row::NONE; 2] };
            for output in 0..2 {
                let votes = arch::warp_vote_ballot(rows[output].len > 0);
                if rows[output].len > 0 {
                    let slot = found[output].rows + warp::votes_before(votes);
                    FOUND.write((2 * warp + output as u32) * SPAN + slot, rows[output]);
                }
                found[output].rows += votes.count_ones();
                found[output].items += rows[output].len;
            }
        }
        arch::sync_warp();
        // Reading them again spares two registers in the loop.
        let outputs = Dealer::<S>::DEALT.read(0).step.outputs;
        for output in 0..2 {
            if found[output].rows > 0 && outputs[output] != List::NONE {
                let size = Size { items: warp::sum(found[output].items), ..found[output] };
                append(frontiers, sizes, outputs[output], (2 * warp + output as u32) * SPAN, size);
            }
        }
    }
}

/// Moves the rows that a warp has found, from `first_slot` on, to the end of a list.
#[inline(always)]
unsafe fn append<S: Steps>(frontiers: &Frontiers<S>, sizes: &Sizes, list: List, first_slot: u32, size: Size) {
    let lane = warp::lane();
    let mut before = arch::warp_shuffle_idx(if lane == 0 { sizes.grow(list, size) } else { size }, 0);
    let mut done = 0;
    while done < size.rows {
        let index = done + lane;
        // SAFETY: the slot was written, and the list has room for the rows that were reserved.
        unsafe {
            let row = if index < size.rows { FOUND.read(first_slot + index) } else { Row::NONE };
            let end = before.items + warp::scan(row.len, WARP_SIZE, u32::wrapping_add);
            if index < size.rows {
                arch::write(frontiers.place(list, before.rows + index), Entry { id: row.id, end });
            }
            before.items = arch::warp_shuffle_idx(end, LAST_LANE);
        }
        done += WARP_SIZE;
    }
}
