//! Finds what each site may use, and makes its tag of that.
//!
//! It goes by names alone, so it finds too much and never too little: a piece is reached if code that is reached has
//! its name as a word, or if it needs no name, as an `impl` does.

use std::collections::{BTreeSet, HashSet};

use super::copy::{Crate, Form};
use crate::ptx;
use crate::scan::{Kind, Piece};
use crate::toolchain::{Compiler, fingerprint};

pub struct Site<'a> {
    pub of: &'a Crate<'a>,
    /// There is none for the site that stands for all the pipelines that macros define in a crate's named modules.
    pub piece: Option<&'a Piece>,
    pub tag: String,
    /// The pieces that it may use, and its own.
    pub reached: Vec<&'a Piece>,
}

impl<'a> Site<'a> {
    pub fn all(of: &'a Crate<'a>, compiler: &Compiler) -> Vec<Self> {
        let (own, pieces) = (&of.outline.pieces, Vec::from_iter(of.pieces()));
        let target = &of.outline.target;
        let build = fingerprint((
            &compiler.fingerprint,
            ptx::SOURCES,
            env!("CARGO_PKG_VERSION"),
            target.label(),
            &target.edition,
        ));
        let site = |piece: Option<&'a Piece>, roots: Vec<&Piece>| {
            let reached = reach(&pieces, &roots);
            // A macro's pipeline is known by its place, so it is another once it has moved.
            let line = |of: &Piece| (piece.is_none() && of.is_in_place).then_some((of.place.line, of.place.column));
            let described = Vec::from_iter(reached.iter().map(|(piece, form)| (&piece.id, form, line(piece))));
            let tag = fingerprint((&build, piece.map(|piece| &piece.id), described));
            Self { of, piece, tag, reached: reached.into_iter().map(|(piece, _)| piece).collect() }
        };
        let with_bounds = |piece: &'a Piece| piece.bounds.iter().map(|&bound| &own[bound]).chain([piece]).collect();
        let listed =
            own.iter().filter(|piece| piece.start.is_some()).map(|piece| site(Some(piece), with_bounds(piece)));
        let in_place = Vec::from_iter(own.iter().filter(|piece| piece.is_in_place));
        listed.chain((!in_place.is_empty()).then(|| site(None, in_place))).collect()
    }

    pub fn reaches(&self, piece: &Piece) -> bool {
        self.reached.iter().any(|own| std::ptr::eq(*own, piece))
    }

    /// What the macros call it, when they are told which sites are wanted.
    pub fn request(&self) -> &str {
        if self.piece.is_some() { &self.tag } else { "unlisted" }
    }
}

/// Those of the pieces that the roots reach, in their order.
fn reach<'a>(pieces: &[(&'a Piece, Form)], roots: &[&Piece]) -> Vec<(&'a Piece, Form)> {
    let (mut words, mut scopes) = (HashSet::<&str>::new(), BTreeSet::<&str>::new());
    let mut is_reached = vec![false; pieces.len()];
    let roots: HashSet<_> = roots.iter().map(|&root| std::ptr::from_ref(root)).collect();
    loop {
        let mut has_grown = false;
        for (&(piece, _), is_reached) in pieces.iter().zip(&mut is_reached).filter(|(_, is_reached)| !**is_reached) {
            // There is no telling what a file that is included may name.
            let is_named = piece.name.as_deref().is_none_or(|name| words.contains(name) || words.contains("include"));
            let is_seen = || {
                piece.is_shared
                    || scopes.range(&*piece.scope..).next().is_some_and(|scope| scope.starts_with(&piece.scope))
            };
            let can_be_used = !matches!(piece.kind, Kind::Closure | Kind::Bound);
            if can_be_used && is_named && is_seen() || roots.contains(&std::ptr::from_ref(piece)) {
                (*is_reached, has_grown) = (true, true);
                words.extend(piece.words.iter().map(String::as_str));
                scopes.extend((!matches!(piece.kind, Kind::Import | Kind::HostItem)).then_some(&*piece.scope));
            }
        }
        if !has_grown {
            return pieces
                .iter()
                .zip(is_reached)
                .filter(|(_, is_reached)| *is_reached)
                .map(|(&piece, _)| piece)
                .collect();
        }
    }
}
