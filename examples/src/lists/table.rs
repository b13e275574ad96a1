//! Numbers kept as text, and rows of indices to them.

use anyhow::{Context, Result};

/// Numbers in their JSON spelling. No machine type holds them all: a file may mix decimals with integers of any size.
#[derive(Debug)]
pub struct NumberTable {
    text: String,
    offsets: Vec<usize>,
}

impl NumberTable {
    /// The number that an item of [`Rows`] read into this table stands for.
    #[inline]
    pub fn text(&self, index: u32) -> &str {
        let index = index as usize;
        &self.text[self.offsets[index]..self.offsets[index + 1]]
    }

    /// The length in bytes of the longest number.
    pub fn longest(&self) -> usize {
        self.offsets.windows(2).map(|ends| ends[1] - ends[0]).max().unwrap_or(0)
    }

    pub(super) fn add(&mut self, number: &str) -> Result<u32> {
        let index = u32::try_from(self.offsets.len() - 1).ok().context("the inputs hold more than 2^32 numbers")?;
        self.text.push_str(number);
        self.offsets.push(self.text.len());
        Ok(index)
    }
}

impl Default for NumberTable {
    fn default() -> Self {
        Self { text: String::new(), offsets: vec![0] }
    }
}

/// Rows of indices into a [`NumberTable`].
#[derive(Debug)]
pub struct Rows {
    /// The items of all rows, end to end.
    pub items: Vec<u32>,
    /// Where each row starts in `items`, and then where the last one ends.
    pub offsets: Vec<usize>,
}

impl Rows {
    pub(super) fn new() -> Self {
        Self { items: Vec::new(), offsets: vec![0] }
    }

    pub(super) fn end_row(&mut self) {
        self.offsets.push(self.items.len());
    }

    /// The number of the row being read, counted from 1 as messages do.
    pub(super) fn next_row(&self) -> usize {
        self.offsets.len()
    }

    /// The number within its row of the item being read, counted from 1.
    pub(super) fn next_item(&self) -> usize {
        self.items.len() - self.offsets[self.offsets.len() - 1] + 1
    }
}
