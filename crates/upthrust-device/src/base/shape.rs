//! How a kernel divides its tiles among threads.

/// The threads of a warp.
pub const WARP_SIZE: u32 = 32;

/// How a kernel divides a tile among its threads.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub warps: u32,
    /// The items of one thread.
    pub items: usize,
    /// How many of them are consecutive.
    pub run: usize,
    /// The blocks that should fit on a multiprocessor at once, which caps their registers. Zero leaves that open.
    pub resident_blocks: u32,
}

impl Shape {
    pub const fn threads(self) -> u32 {
        self.warps * WARP_SIZE
    }

    /// The items of one warp.
    pub const fn span(self) -> usize {
        self.items * WARP_SIZE as usize
    }

    /// The items of one block.
    pub const fn tile(self) -> usize {
        self.span() * self.warps as usize
    }
}

/// A kernel's shape, as a type.
pub trait TileLayout {
    const SHAPE: Shape;
    const ITEMS: usize = Self::SHAPE.items;
    const RUN: usize = Self::SHAPE.run;
    const ROWS: usize = Self::ITEMS / Self::RUN;
    /// Whether there are registers to spare for each item's bounds test, which then need not be repeated.
    const KEEPS_TESTS: bool = false;
    /// Whether a tile writes where earlier tiles read, so that its look-back must order memory as well as pass totals.
    const WORKS_IN_PLACE: bool = false;
    /// Whether a thread's one item is named by its row of two nested loops, and its distance from the end of that. A span
    /// then has the row for its origin, and the distance for its first position.
    const HOLDS_ROWS: bool = false;
}
