//! Walks one crate's modules, functions and blocks, and turns what it meets into pieces.

mod closures;
mod items;
mod modules;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use modules::named_modules;
use proc_macro2::Span;
use syn::visit::{self, Visit};
use syn::{Block, Generics, Item, Stmt};

use super::conditions::Conditions;
use super::piece::words;
use super::stand_ins::StandIn;
use super::{Kind, Outline, Part, Piece, Place, Role, Target};
use crate::toolchain::fingerprint;

/// How much of a module is for the GPU.
#[derive(Clone, Copy, PartialEq)]
enum Marked {
    /// Only its items that say so.
    ByItem,
    /// All of it, which is copied.
    Whole,
    /// All of it, which is compiled from its own files.
    InPlace,
}

/// Where the walk is.
#[derive(Clone)]
struct Position {
    file: Arc<Path>,
    /// Where the files of its submodules are.
    folder: PathBuf,
    /// What a `#[path]` is relative to.
    path_base: PathBuf,
    scope: String,
    marked: Marked,
    /// The function that it is in, and the generics of that and of its `impl` or trait.
    function: String,
    generics: Vec<Generics>,
}

struct Walk<'a> {
    at: Position,
    conditions: Conditions<'a>,
    named_modules: &'a [PathBuf],
    files: &'a mut BTreeSet<PathBuf>,
    pieces: Vec<Piece>,
    parts: Vec<Part>,
    /// How many things of each description there have been, which tells equal ones apart.
    counts: HashMap<String, usize>,
}

/// The outline of a crate, and whether `cfg(test)` makes any difference to that. A file that is missing or does not
/// parse is passed over, since the host's compiler will say so in better words.
pub fn outline(
    target: &Target,
    is_for_tests: bool,
    named_modules: &[PathBuf],
    cfgs: &[String],
    files: &mut BTreeSet<PathBuf>,
) -> (Outline, bool) {
    let (file, folder) = (target.root.as_path().into(), target.folder().to_owned());
    let (scope, function, path_base) = ("/".into(), String::new(), folder.clone());
    let at = Position { file, folder, path_base, scope, marked: Marked::ByItem, function, generics: Vec::new() };
    let (conditions, counts) = (Conditions::new(is_for_tests, cfgs), HashMap::new());
    let mut walk = Walk { at, conditions, named_modules, files, pieces: Vec::new(), parts: Vec::new(), counts };
    if target.role == Role::Module {
        walk.lone_module(&target.root);
    } else {
        walk.file(&target.root);
    }
    let Walk { pieces, parts, conditions, .. } = walk;
    (Outline { target: target.clone(), is_for_tests, pieces, parts }, conditions.tests_for_test > 0)
}

impl Walk<'_> {
    /// Adds a piece of this text, which starts where `span` does.
    fn add(&mut self, kind: Kind, span: Span, text: String) -> &mut Piece {
        let description = fingerprint((&self.at.file, &self.at.scope, &text));
        let id = fingerprint((&description, self.count(description.clone())));
        let is_in_place = self.at.marked == Marked::InPlace;
        if !is_in_place {
            self.parts.push(Part::Piece(self.pieces.len()));
        }
        self.pieces.push_mut(Piece {
            kind,
            id,
            words: words(text.parse().unwrap_or_default()),
            text,
            frame: Default::default(),
            place: Place::of(&self.at.file, span),
            start: None,
            instances: 1,
            scope: self.at.scope.clone(),
            name: None,
            is_shared: true,
            is_in_place,
            is_renaming: false,
            stand_in: None,
            bounds: Vec::new(),
            unset_cfgs: self.conditions.unset.clone(),
        })
    }

    fn add_stand_in(&mut self, span: Span, stand_in: StandIn) -> &mut Piece {
        let piece = self.add(Kind::HostItem, span, stand_in.text.clone());
        piece.words.clear();
        (piece.name, piece.stand_in) = (Some(stand_in.name.clone()), Some(stand_in));
        piece
    }

    fn count(&mut self, description: String) -> usize {
        let count = self.counts.entry(description).or_default();
        *count += 1;
        *count
    }

    /// Walks something, and then returns to the position and the conditions that held before it.
    fn within(&mut self, walk: impl FnOnce(&mut Self)) {
        let (at, unset) = (self.at.clone(), self.conditions.unset.len());
        walk(self);
        self.at = at;
        self.conditions.unset.truncate(unset);
    }

    /// Walks a scope inside a function. It becomes a constant's block, unless it has no GPU code.
    fn block(&mut self, walk: impl FnOnce(&mut Self)) {
        let (pieces, parts) = (self.pieces.len(), self.parts.len());
        self.parts.push(Part::Scope("const _: () = {".into()));
        self.within(|this| {
            let name = format!("{}{}", this.at.scope, this.at.function);
            this.at.scope = format!("{name}#{}/", this.count(name.clone()));
            walk(this);
        });
        self.parts.push(Part::Scope("};".into()));
        if self.pieces[pieces..].iter().all(|piece| matches!(piece.kind, Kind::Import | Kind::HostItem)) {
            self.pieces.truncate(pieces);
            self.parts.truncate(parts);
        }
    }

    /// Walks the body of a host function, in which its generic parameters hide any items of their names.
    fn function(&mut self, signature: &syn::Signature, body: &Block) {
        self.at.function = signature.ident.to_string();
        self.at.generics.push(signature.generics.clone());
        let parameters = self.at.generics.iter().flat_map(|generics| &generics.params);
        let stand_ins = Vec::from_iter(parameters.filter_map(StandIn::for_parameter));
        if stand_ins.is_empty() {
            return self.visit_block(body);
        }
        self.block(|this| {
            for stand_in in stand_ins {
                this.add_stand_in(signature.ident.span(), stand_in).is_shared = false;
            }
            this.visit_block(body);
        });
    }
}

impl Visit<'_> for Walk<'_> {
    fn visit_item(&mut self, item: &Item) {
        self.within(|this| {
            this.at.generics.clear();
            this.item(item);
        });
    }

    fn visit_block(&mut self, block: &Block) {
        if block.stmts.iter().any(|statement| matches!(statement, Stmt::Item(_))) {
            self.block(|this| visit::visit_block(this, block));
        } else {
            visit::visit_block(self, block);
        }
    }

    fn visit_trait_item_fn(&mut self, member: &syn::TraitItemFn) {
        self.within(|this| {
            if let (Some(_), Some(body)) = (this.conditions.apply(&member.attrs), &member.default) {
                this.function(&member.sig, body);
            }
        });
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.macro_call(call);
    }
}
