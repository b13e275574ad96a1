//! A set of bytes, as ranges.

use std::collections::BTreeMap;
use std::ops::Range;

/// The end for each start. The ranges neither overlap nor touch.
#[derive(Default)]
pub(crate) struct Ranges(BTreeMap<usize, usize>);

impl Ranges {
    pub fn insert(&mut self, Range { mut start, mut end }: Range<usize>) {
        if start == end {
            return;
        }
        while let Some((&other_start, &other_end)) = self.0.range(..=end).next_back()
            && other_end >= start
        {
            self.0.remove(&other_start);
            (start, end) = (start.min(other_start), end.max(other_end));
        }
        self.0.insert(start, end);
    }

    pub fn covers(&self, range: &Range<usize>) -> bool {
        range.is_empty() || self.0.range(..=range.start).next_back().is_some_and(|(_, &end)| range.end <= end)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Range<usize>> {
        self.0.iter().map(|(&start, &end)| start..end)
    }

    /// The least range that holds them all.
    pub fn hull(&self) -> Range<usize> {
        self.0.keys().next().map_or(0, |&start| start)..self.0.values().next_back().map_or(0, |&end| end)
    }
}
