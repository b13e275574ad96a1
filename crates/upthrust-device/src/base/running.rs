//! The total that a CPU thread keeps as it goes through items in order.

use super::{Operation, Total, TotalOf, join};

/// The most items that are combined one after another, where rounding could build up.
pub const BLOCK_ITEMS: usize = 32;

/// A running total. Unless its operation is exact, it combines short blocks as a balanced tree (pairwise summation), so
/// that a float sum's error grows with the logarithm of its length, as on a GPU. Operands keep their order.
pub struct Running<'a, T: Copy, O: Operation<T>> {
    operation: &'a O,
    /// The total since the last whole block, and its number of items. An exact operation has one endless block.
    block: Option<TotalOf<T, O>>,
    block_len: usize,
    /// The total of all before that block.
    before: Option<T>,
    /// A subtree for each set bit of `blocks`, the largest first: the total before it, and its own.
    subtrees: Vec<(Option<T>, T)>,
    blocks: usize,
}

impl<'a, T: Copy, O: Operation<T>> Running<'a, T, O> {
    /// Goes on from `open`, a total that has not wrapped.
    #[inline(always)]
    pub fn new(operation: &'a O, open: Option<T>) -> Self {
        let (block, before) = if O::IS_EXACT { (open.map(|open| Total::new(open, 0)), None) } else { (None, open) };
        Self { operation, block, block_len: 0, before, subtrees: Vec::new(), blocks: 0 }
    }

    /// Takes the next item.
    #[inline(always)]
    pub fn push(&mut self, item: T) {
        self.push_total(Total::new(item, self.operation.wrap(None, item)));
    }

    /// Takes the total of the next stretch.
    #[inline(always)]
    pub fn push_total(&mut self, next: TotalOf<T, O>) {
        let operation = self.operation;
        let operator = &|left, right| operation.apply(left, right);
        let block = *self.block.insert(self.block.map_or(next, |block| block.join(next, operation, operator)));
        if !O::IS_EXACT {
            self.block_len += 1;
            if self.block_len == BLOCK_ITEMS {
                (self.block, self.block_len) = (None, 0);
                self.push_block(block.value);
            }
        }
    }

    /// Takes the total of a whole block. No other block may be under way, and its wraps are not counted.
    #[inline]
    pub fn push_block(&mut self, mut total: T) {
        if O::IS_EXACT {
            return self.push(total);
        }
        let (operation, mut before) = (self.operation, self.before);
        for _ in 0..self.blocks.trailing_ones() {
            if let Some(left) = self.subtrees.pop() {
                (before, total) = (left.0, operation.apply(left.1, total));
            }
        }
        self.subtrees.push((before, total));
        self.before = join(before, Some(total), &|left, right| operation.apply(left, right));
        self.blocks += 1;
    }

    /// The total so far.
    #[inline(always)]
    pub fn total(&self) -> Option<TotalOf<T, O>> {
        if O::IS_EXACT {
            return self.block;
        }
        let operator = &|left, right| self.operation.apply(left, right);
        join(self.before, self.block.map(|block| block.value), operator).map(|value| Total::new(value, 0))
    }

    /// The same, without its count of wraps.
    #[inline(always)]
    pub fn value(&self) -> Option<T> {
        self.total().map(|total| total.value)
    }

    /// Returns the total so far, and starts again from nothing.
    #[inline(always)]
    pub fn take(&mut self) -> Option<TotalOf<T, O>> {
        let total = self.total();
        (self.block, self.block_len, self.before, self.blocks) = (None, 0, None, 0);
        self.subtrees.clear();
        total
    }
}
