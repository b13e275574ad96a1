//! Finds a package's GPU code by parsing it: its sites, its `#[device]` items, and the imports that they may need.

mod conditions;
mod imports;
mod piece;
mod stand_ins;
mod targets;
mod walk;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

pub use piece::{Kind, Piece, Place};
pub use stand_ins::HOST_ONLY;
pub use targets::{Role, Target, folders_of_targets};

use crate::Pipelines;
use crate::error::Result;

/// What the GPU has of one crate of the package.
pub struct Outline {
    pub target: Target,
    /// Whether it is the crate as `cfg(test)` makes it.
    pub is_for_tests: bool,
    pub pieces: Vec<Piece>,
    /// The pieces that are copied, among the modules and blocks that give them their scopes.
    pub parts: Vec<Part>,
}

pub enum Part {
    /// The start or the end of a module or a block.
    Scope(String),
    Piece(usize),
}

pub struct Scan {
    /// The library comes first, if there is one.
    pub outlines: Vec<Outline>,
    /// Every file that was parsed.
    pub files: BTreeSet<PathBuf>,
}

pub fn scan(package: &Path, options: &Pipelines) -> Result<Scan> {
    let modules = walk::named_modules(package, &options.modules)?;
    let (mut outlines, mut files) = (Vec::new(), BTreeSet::new());
    let targets = if options.is_whole_package {
        targets::find(package)?
    } else {
        modules.iter().map(|module| Target::around(module)).collect()
    };
    for target in targets {
        let is_test = target.role == Role::Test;
        let mut walk = |is_for_tests| walk::outline(&target, is_for_tests, &modules, &options.cfgs, &mut files);
        let (outline, tests_for_test) = walk(is_test);
        outlines.push(outline);
        if tests_for_test && !is_test {
            outlines.push(walk(true).0);
        }
    }
    keep_stand_ins_that_are_named(&mut outlines);
    Ok(Scan { outlines, files })
}

/// Most host items are never named by GPU code, and need nothing in their place.
fn keep_stand_ins_that_are_named(outlines: &mut [Outline]) {
    let pieces = outlines.iter().flat_map(|outline| &outline.pieces);
    let named: HashSet<_> = pieces.filter(|piece| piece.is_code()).flat_map(|piece| piece.words.clone()).collect();
    for piece in outlines.iter_mut().flat_map(|outline| &mut outline.pieces) {
        if !piece.is_code() && piece.stand_in.as_ref().is_some_and(|stand_in| !named.contains(&stand_in.name)) {
            piece.stand_in = None;
        }
    }
}

impl Outline {
    pub fn has_sites(&self) -> bool {
        self.pieces.iter().any(|piece| piece.start.is_some() || piece.is_in_place)
    }
}
