//! A loop that runs in one launch. Each step visits the items of the rows on a list, and finds the rows for later
//! steps, as a search goes from the edges of one frontier to the nodes of the next.
//!
//! A list keeps where each of its rows ends among the items, so a step is divided by item, whatever the rows' lengths.
//! One atomic addition reserves both the places of new rows and their items, so that takes no scan. The order of a
//! list is arbitrary.

mod cells;
#[cfg(not(target_arch = "nvptx64"))]
mod cpu;
mod gpu;
mod tuning;

pub use cells::{Cells, Record, Wide, Word};

use crate::arch;
#[cfg(not(target_arch = "nvptx64"))]
use crate::protocol::Cores;
use crate::protocol::{GpuSize, Grid, Kernel, Launch};
use crate::views::output::SliceMut;

/// Names a list of rows.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct List(u32);

impl List {
    /// A list with room for a row for each id.
    pub const FIRST: Self = Self(0);
    /// Another such.
    pub const SECOND: Self = Self(1);
    /// A list with all the room that those two leave.
    pub const THIRD: Self = Self(2);
    /// As an input, a row of one item for each id.
    pub const EVERY_ID: Self = Self(3);
    /// As an output, none.
    pub const NONE: Self = Self(4);

    const STORED: usize = 3;
}

/// A row that a visit has found. One with no items is left out.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub struct Row {
    /// What it stands for.
    pub id: u32,
    /// The number of its items.
    pub len: u32,
}

impl Row {
    /// No row.
    pub const NONE: Self = Self { id: 0, len: 0 };

    /// A row of one item, if it is wanted.
    #[inline(always)]
    pub fn single_if(is_wanted: bool, id: u32) -> Self {
        Self { id, len: is_wanted.into() }
    }
}

/// One pass over a list.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Step<Phase> {
    /// The lists that are emptied, and then take the two rows of each visit.
    pub outputs: [List; 2],
    /// What the visits do.
    pub phase: Phase,
    /// A number for the loop's own use.
    pub round: u32,
    /// The list to visit.
    pub input: List,
}

/// An item of a step's input.
#[derive(Clone, Copy)]
pub struct Visit {
    /// The id of its row.
    pub id: u32,
    /// Its number in that row.
    pub rank: u32,
    /// The number of items in the whole step.
    pub items: u32,
}

/// The steps of a loop. All visits of one step happen before any of the next.
pub trait Steps: Send + Sync {
    /// An enum with `repr(u32)`.
    type Phase: Copy + Sync;

    /// The step to start with.
    fn first(&self) -> Step<Self::Phase>;

    /// The step after this one, unless the loop ends.
    fn next(&self, step: Step<Self::Phase>, is_empty: impl Fn(List) -> bool) -> Option<Step<Self::Phase>>;

    /// Does the work for one item, and finds a row for each output.
    fn visit(&self, step: Step<Self::Phase>, visit: Visit) -> [Row; 2];
}

/// The kernel that runs a loop.
///
/// No step may write to its input or twice to one list, or find more rows than a list holds, or 2^32 items.
pub struct Frontiers<'a, S> {
    /// What to do.
    pub steps: S,
    /// The number of ids.
    pub ids: u32,
    /// The most items that a step can have, roughly.
    pub widest: usize,
    /// Room for the rows of all lists. It need not be written.
    pub lists: SliceMut<'a, u64>,
}

/// A row on a list.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
struct Entry {
    id: u32,
    /// The items of this row and of those before it.
    end: u32,
}

impl Entry {
    /// The visit at a position within this row. Ranks run backwards, which spares a look at the row before.
    #[inline(always)]
    fn visit(self, position: u32, size: Size) -> Visit {
        Visit { id: self.id, rank: self.end - 1 - position, items: size.items }
    }
}

/// How much a list holds.
#[derive(Clone, Copy)]
#[repr(C)]
struct Size {
    rows: u32,
    items: u32,
}

impl Size {
    const EMPTY: Self = Self { rows: 0, items: 0 };

    /// The first and the last row that can hold a position, given that no row is empty.
    #[inline(always)]
    fn rows_around(self, position: u32) -> (u32, u32) {
        (position.saturating_sub(self.items - self.rows), position.min(self.rows - 1))
    }
}

/// The size of each stored list, in one word each.
#[cfg_attr(not(target_arch = "nvptx64"), derive(Default))]
#[repr(C)]
struct Sizes([Wide; List::STORED]);

impl Sizes {
    #[inline(always)]
    fn word(&self, list: List) -> &Wide {
        &self.0[(list.0 as usize).min(List::STORED - 1)]
    }

    #[inline(always)]
    fn unpack(word: u64) -> Size {
        Size { rows: (word >> 32) as u32, items: word as u32 }
    }

    #[inline(always)]
    fn is_empty(&self, list: List) -> bool {
        self.word(list).get() == 0
    }

    /// Makes a list longer, and returns its size before.
    #[inline(always)]
    fn grow(&self, list: List, by: Size) -> Size {
        Self::unpack(self.word(list).add(u64::from(by.rows) << 32 | u64::from(by.items)))
    }
}

impl<S: Steps> Frontiers<'_, S> {
    /// Empties a step's outputs, and returns the size of its input.
    #[inline(always)]
    fn begin(&self, step: Step<S::Phase>, sizes: &Sizes) -> Size {
        for output in 0..2 {
            if step.outputs[output] != List::NONE {
                sizes.word(step.outputs[output]).set(0);
            }
        }
        match step.input {
            List::EVERY_ID => Size { rows: self.ids, items: self.ids },
            list => Sizes::unpack(sizes.word(list).get()),
        }
    }

    #[inline(always)]
    fn place(&self, list: List, row: u32) -> *mut Entry {
        self.lists.items.wrapping_add(list.0 as usize * self.ids as usize + row as usize).cast()
    }

    /// # Safety
    /// The row must be on the list.
    #[inline(always)]
    unsafe fn entry(&self, list: List, row: u32) -> Entry {
        if list == List::EVERY_ID {
            return Entry { id: row, end: row + 1 };
        }
        // SAFETY: an earlier step wrote the row.
        unsafe { arch::read(self.place(list, row)) }
    }
}

impl<S: Steps> Kernel for Frontiers<'_, S> {
    fn grid(&self, gpu: GpuSize) -> Grid {
        gpu::grid::<S::Phase>(self.widest, gpu)
    }

    #[inline(always)]
    unsafe fn run_thread(&self, launch: &Launch) {
        // SAFETY: the caller's promise.
        unsafe { gpu::run(self, launch) }
    }

    #[cfg(not(target_arch = "nvptx64"))]
    unsafe fn run_on_cpu(&self, _: &Launch, cores: &dyn Cores) {
        // SAFETY: the caller's promise.
        unsafe { cpu::run(self, cores) }
    }
}
