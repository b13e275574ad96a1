//! The smallest part of a crate that the GPU's copy can have or lack.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use proc_macro2::{LineColumn, Span, TokenStream, TokenTree};

use super::stand_ins::StandIn;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A `gpu!`.
    Closure,
    /// A `#[pipeline]` or a `#[kernel]`, which other sites can call.
    Pipeline,
    /// Anything else that is marked for the GPU.
    Item,
    /// One name of a `use`. Only the compiler can tell whether the GPU has it.
    Import,
    /// A bound on a type parameter that a closure lists. It may be a trait that only the host has.
    Bound,
    /// An item that is not marked, of which the GPU has at most a stand-in.
    HostItem,
}

/// A line and a column, both counted from one, as the compiler counts them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub file: Arc<Path>,
    pub line: usize,
    pub column: usize,
}

impl Place {
    pub fn of(file: &Arc<Path>, span: Span) -> Self {
        let LineColumn { line, column } = span.start();
        Self { file: file.clone(), line, column: column + 1 }
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}:{}:{}", self.file.display(), self.line, self.column)
    }
}

pub struct Piece {
    pub kind: Kind,
    /// A hash of its text and its scope. Moving it up or down its file does not change that.
    pub id: String,
    pub text: String,
    /// What goes before and after the text in the GPU's copy, such as the head of a method's `impl`.
    pub frame: [String; 2],
    pub place: Place,
    /// For a site, the place by which its macro looks it up.
    pub start: Option<Place>,
    /// For a site, the number of types that it lists, or one. Its cost grows with that.
    pub instances: usize,
    /// The modules and blocks that it is in, each followed by a slash.
    pub scope: String,
    /// The word that code must have in order to use it. An `impl`, or the import of a trait, needs none.
    pub name: Option<String>,
    /// Whether code outside its scope can use it.
    pub is_shared: bool,
    pub words: HashSet<String>,
    /// Whether it is in a named module, which is compiled from its own files, and not from a copy.
    pub is_in_place: bool,
    /// For an import, whether it gives its item another name.
    pub is_renaming: bool,
    pub stand_in: Option<StandIn>,
    /// For a closure, the indices of its bounds.
    pub bounds: Vec<usize>,
    /// The `cfg`s of the package's own that were taken to be unset on the way to it.
    pub unset_cfgs: Vec<String>,
}

impl Piece {
    /// Whether each word in it may be a use of an item.
    pub fn is_code(&self) -> bool {
        self.kind != Kind::HostItem && (self.kind != Kind::Import || self.is_renaming)
    }

    pub fn line_count(&self) -> usize {
        self.text.lines().count()
    }
}

/// The identifiers among these tokens, and those that their format strings capture.
pub fn words(tokens: TokenStream) -> HashSet<String> {
    let mut found = HashSet::new();
    add_words(tokens, &mut found);
    found
}

fn add_words(tokens: TokenStream, found: &mut HashSet<String>) {
    for token in tokens {
        match token {
            TokenTree::Ident(word) => _ = found.insert(word.to_string().trim_start_matches("r#").into()),
            TokenTree::Group(group) => add_words(group.stream(), found),
            TokenTree::Literal(literal) => {
                let text = literal.to_string();
                found
                    .extend(text.split('{').skip(1).filter_map(|rest| rest.split(['}', ':']).next()).map(String::from));
            }
            TokenTree::Punct(_) => {}
        }
    }
}
