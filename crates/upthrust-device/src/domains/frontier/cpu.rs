//! The loop on the CPU. A narrow step stays on the calling thread.

use core::ops::Range;

use super::tuning::{FRONTIER_TASK_ITEMS, FRONTIER_TASK_ROWS};
use super::{Entry, Frontiers, List, Row, Size, Sizes, Step, Steps};
use crate::base::bisect;
use crate::protocol::Cores;

/// # Safety
/// The loop must be as [`Frontiers`] says.
pub unsafe fn run<S: Steps>(frontiers: &Frontiers<S>, cores: &dyn Cores) {
    let (sizes, mut next) = (Sizes::default(), Some(frontiers.steps.first()));
    while let Some(step) = next {
        let size = frontiers.begin(step, &sizes);
        let task = |task: usize| {
            let start = task as u32 * FRONTIER_TASK_ITEMS;
            let positions = start..size.items.min(start.saturating_add(FRONTIER_TASK_ITEMS));
            // SAFETY: the caller's promise, and these positions are the input's.
            unsafe { visit_all(frontiers, &sizes, step, size, positions) }
        };
        match size.items.div_ceil(FRONTIER_TASK_ITEMS) {
            0 => {}
            1 => task(0),
            tasks => cores.for_each(tasks as usize, &task),
        }
        next = frontiers.steps.next(step, |list| sizes.is_empty(list));
    }
}

/// Rows that wait to join a list together.
struct Found {
    list: List,
    size: Size,
    entries: [Entry; FRONTIER_TASK_ROWS],
}

impl Found {
    #[inline]
    fn new(list: List) -> Self {
        Self { list, size: Size::EMPTY, entries: [Entry { id: 0, end: 0 }; FRONTIER_TASK_ROWS] }
    }

    /// Returns whether it is full.
    #[inline]
    fn push(&mut self, row: Row) -> bool {
        if row.len > 0 && self.list != List::NONE {
            self.size.items += row.len;
            self.entries[self.size.rows as usize] = Entry { id: row.id, end: self.size.items };
            self.size.rows += 1;
        }
        self.size.rows as usize == FRONTIER_TASK_ROWS
    }

    unsafe fn flush<S: Steps>(&mut self, frontiers: &Frontiers<S>, sizes: &Sizes) {
        if self.size.rows > 0 {
            let before = sizes.grow(self.list, self.size);
            for (row, entry) in (before.rows..).zip(&self.entries[..self.size.rows as usize]) {
                // SAFETY: the list has room, and this row is reserved for this thread.
                unsafe { frontiers.place(self.list, row).write(Entry { end: before.items + entry.end, ..*entry }) };
            }
            self.size = Size::EMPTY;
        }
    }
}

unsafe fn visit_all<S: Steps>(
    frontiers: &Frontiers<S>,
    sizes: &Sizes,
    step: Step<S::Phase>,
    size: Size,
    positions: Range<u32>,
) {
    let mut found = step.outputs.map(Found::new);
    // SAFETY: each position is in some row, so only rows on the list are read.
    unsafe {
        let entry = |row| frontiers.entry(step.input, row);
        let (first, last) = size.rows_around(positions.start);
        let mut row = bisect(first as usize..last as usize, |row| entry(row as u32).end <= positions.start) as u32;
        for position in positions {
            row += u32::from(entry(row).end == position);
            for (found, row) in found.iter_mut().zip(frontiers.steps.visit(step, entry(row).visit(position, size))) {
                if found.push(row) {
                    found.flush(frontiers, sizes);
                }
            }
        }
        found.iter_mut().for_each(|found| found.flush(frontiers, sizes));
    }
}
