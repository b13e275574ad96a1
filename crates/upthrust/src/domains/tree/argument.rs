//! A tree as what a job borrows, and what a replay is lent.

use super::FlatTree;
use crate::Item;
use crate::job::Bindings;
use crate::prelude::Tree;
use crate::recording::{Regions, member};
use crate::runtime::log::Loan;

#[allow(missing_docs)]
impl<'a> Bindings<'a> {
    /// # Safety
    /// What it returns may be used only as an argument of a job that has these bindings.
    pub unsafe fn tree<P: Item, K: Item>(&mut self, tree: &'a FlatTree<P, K>) -> Tree<'a, P, K> {
        // SAFETY: a `FlatTree` has made its own links, and lets nothing change them.
        unsafe { Tree::from_raw_parts(self.slice(tree.links()), self.slice(tree.payloads()), self.slice(tree.keys())) }
    }
}

impl<P: Item, K: Item> Regions for &FlatTree<P, K> {
    fn add_to(&self, loans: &mut Vec<Loan>) {
        loans.extend([member(self.links(), false), member(self.payloads(), false), member(self.keys(), false)]);
    }
}
