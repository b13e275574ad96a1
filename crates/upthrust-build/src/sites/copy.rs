//! Writes the GPU's copy of a crate, and finds the user's line again from a line of that.

use std::ops::Range;
use std::path::Path;

use crate::error::Result;
use crate::scan::{Kind, Outline, Part, Piece, Place, Role};
use crate::toolchain::{Compiler, Diagnostic, Input, Library};

/// Paths that start with `std` then work wherever `core` has the same item.
const HEAD: &str = "#![no_std] #![feature(abi_ptx)] extern crate core as std; extern crate upthrust as _;\n";

/// What the copy has of a piece.
#[derive(Clone, Copy, Debug, Hash, PartialEq)]
pub enum Form {
    AsWritten,
    StandIn,
    Absent,
}

pub struct Crate<'a> {
    pub outline: &'a Outline,
    /// One for each piece.
    pub forms: Vec<Form>,
    /// The package's library, if this crate's GPU code may use it.
    pub library: Option<&'a Crate<'a>>,
}

/// A crate's text, with its library compiled.
pub struct Copy<'a> {
    of: &'a Crate<'a>,
    text: String,
    library: Option<Library>,
    /// The lines of each piece with its frame, and the line at which its own text starts.
    lines: Vec<(Range<usize>, usize, &'a Piece)>,
    /// What the compiler said of the library. If there is an error, the crate cannot be compiled.
    pub about_library: Vec<Diagnostic>,
    /// The rule that names the files that the library was compiled from.
    pub library_rule: String,
}

impl<'a> Crate<'a> {
    pub fn new(outline: &'a Outline, library: Option<&'a Crate<'a>>) -> Self {
        let form = |piece: &Piece| match (piece.kind, &piece.stand_in) {
            (Kind::HostItem, Some(_)) => Form::StandIn,
            (Kind::HostItem, None) => Form::Absent,
            _ => Form::AsWritten,
        };
        let is_named =
            |library: &&Crate| outline.pieces.iter().any(|piece| piece.words.contains(&library.outline.target.name));
        let library = library.filter(|_| outline.target.role != Role::Library).filter(is_named);
        Self { outline, forms: outline.pieces.iter().map(form).collect(), library }
    }

    /// Its pieces and then its library's, but for those that are absent.
    pub fn pieces(&self) -> impl Iterator<Item = (&'a Piece, Form)> {
        let with_forms = |of: &Self| Vec::from_iter(of.outline.pieces.iter().zip(of.forms.iter().copied()));
        [self].into_iter().chain(self.library).flat_map(with_forms).filter(|&(_, form)| form != Form::Absent)
    }

    /// The copy with those of its sites that are `needed`.
    pub fn copy(&'a self, needed: &dyn Fn(&Piece) -> bool, compiler: &Compiler, scratch: &Path) -> Result<Copy<'a>> {
        let (text, lines, about_library, library_rule) = Default::default();
        let mut copy = Copy { of: self, text, library: None, lines, about_library, library_rule };
        if let Some(library) = self.library {
            let inner = library.copy(needed, compiler, scratch)?;
            let (outcome, built) = compiler.library(&inner.input(), &scratch.join("library"))?;
            // The compiler gives both texts one name, so only its number can tell whose a line is.
            copy.text = "\n".repeat(inner.text.lines().count());
            (copy.lines, copy.library) = (inner.lines, Some(built));
            (copy.about_library, copy.library_rule) = (outcome.diagnostics, outcome.rule);
        }
        copy.text += HEAD;
        let mut line = copy.text.lines().count() + 1;
        for part in &self.outline.parts {
            let first = line;
            let text = match part {
                Part::Scope(text) => format!("{text}\n"),
                &Part::Piece(index) => self.text_of(index, needed),
            };
            line += text.matches('\n').count();
            copy.text += &text;
            if let &Part::Piece(index) = part {
                let piece = &self.outline.pieces[index];
                copy.lines.push((first..line, first + 1, piece));
            }
        }
        Ok(copy)
    }

    /// The piece's own text starts on the second line, in the column where the user has it.
    fn text_of(&self, index: usize, needed: &dyn Fn(&Piece) -> bool) -> String {
        let piece = &self.outline.pieces[index];
        let (is_left_out, mut frame) = (piece.start.is_some() && !needed(piece), piece.frame.clone());
        let text = match (self.forms[index], &piece.stand_in) {
            (Form::AsWritten, _) if !is_left_out => &piece.text,
            (Form::AsWritten | Form::StandIn, Some(stand_in)) => &stand_in.text,
            _ => return String::new(),
        };
        if piece.kind == Kind::Closure {
            let bounds = piece.bounds.iter().filter(|&&bound| self.forms[bound] == Form::AsWritten);
            let bounds = String::from_iter(bounds.map(|&bound| format!("{}, ", self.outline.pieces[bound].text)));
            frame = [format!("::upthrust::internal::gpu_closure! {{ [{bounds}]"), "}".into()];
        }
        let (before, indent) = (frame[0].replace('\n', " "), " ".repeat(piece.place.column - 1));
        format!("{before}\n{indent}{text}\n{}\n", frame[1])
    }
}

impl<'a> Copy<'a> {
    pub fn input(&self) -> Input<'_> {
        let target = &self.of.outline.target;
        let (name, edition, library) = (&target.name, &target.edition, self.library.as_ref());
        Input { name, edition, text: &self.text, folder: target.folder(), library }
    }

    /// The piece that holds a line of one of the compiler's files, and how far into it the line is.
    pub fn piece_at(&self, file: &str, line: usize) -> Option<(&'a Piece, usize)> {
        if file == Compiler::TEXT {
            let &(_, start, piece) = self.lines.iter().find(|(lines, ..)| lines.contains(&line))?;
            return Some((piece, line.saturating_sub(start).min(piece.line_count().saturating_sub(1))));
        }
        let file = self.of.outline.target.folder().join(file).canonicalize().ok()?;
        let holds = |piece: &&Piece| (piece.place.line..piece.place.line + piece.line_count()).contains(&line);
        let in_place = self.of.pieces().map(|(piece, _)| piece).filter(|piece| piece.is_in_place);
        let piece = in_place.filter(holds).find(|piece| *piece.place.file == *file)?;
        Some((piece, line - piece.place.line))
    }

    /// Where the compiler finds the start of a site. The copy's text has no file.
    pub fn start_of(&self, site: &Piece) -> Option<Place> {
        let start = site.start.clone()?;
        if site.is_in_place {
            return Some(start);
        }
        let (_, first, _) = self.lines.iter().find(|(.., piece)| std::ptr::eq(*piece, site))?;
        Some(Place { file: Path::new("").into(), line: first + start.line - site.place.line, ..start })
    }
}
