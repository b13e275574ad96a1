//! Numbers the names of nodes or labels.

use std::borrow::Cow;
use std::collections::HashMap;

use anyhow::{Result, ensure};

use super::MOST_NODES_OR_EDGES;

/// Distinct names, numbered from 0 in the order in which they first appear.
#[derive(Default)]
pub struct Names<'a>(HashMap<Cow<'a, str>, u32>);

impl<'a> Names<'a> {
    pub fn number(&mut self, name: Cow<'a, str>) -> Result<u32> {
        let next = self.len() as u32;
        let number = *self.0.entry(name).or_insert(next);
        ensure!(self.len() <= MOST_NODES_OR_EDGES, "there are more than {MOST_NODES_OR_EDGES} names");
        Ok(number)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn into_list(self) -> Vec<String> {
        let mut list = vec![String::new(); self.len()];
        self.0.into_iter().for_each(|(name, number)| list[number as usize] = name.into_owned());
        list
    }
}
