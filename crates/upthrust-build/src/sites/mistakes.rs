//! Turns what the compiler says of the GPU's copy into messages that have the user's line, and that say what to do.

use std::fs;

use super::Site;
use super::copy::Copy;
use super::probe::is_optional;
use crate::scan::{HOST_ONLY, Kind, Piece, Place};
use crate::toolchain::{Diagnostic, advice_if_untested};

/// What code has without an import on the host, and lacks on the GPU.
const STD_PRELUDE: [&str; 13] = [
    "Box",
    "String",
    "ToString",
    "Vec",
    "dbg",
    "eprint",
    "eprintln",
    "format",
    "print",
    "println",
    "to_string",
    "to_vec",
    "vec",
];

pub struct Mistake<'a> {
    pub piece: Option<&'a Piece>,
    place: Option<Place>,
    message: String,
    /// The same, with the place and the source, for where the host's compiler cannot show those.
    rendered: String,
}

/// Why a site has no GPU code.
pub struct Failure {
    /// For the site's macro: the line and the column of a mistake in its own text, if any, and then what to say there.
    pub report: String,
    pub rendered: String,
}

/// Whether it is about a use of a stand-in.
pub fn is_host_only(diagnostic: &Diagnostic) -> bool {
    diagnostic.code == "deprecated" && diagnostic.message.contains(HOST_ONLY)
}

/// The errors, and the uses of stand-ins. The errors that follow from such a use would only confuse, and are left out.
pub fn among<'a>(diagnostics: &[Diagnostic], copy: &Copy<'a>) -> Vec<Mistake<'a>> {
    let mistakes = |is_it: fn(&Diagnostic) -> bool| {
        diagnostics.iter().filter(move |own| is_it(own)).map(|own| Mistake::new(own, copy))
    };
    let mut found = Vec::from_iter(mistakes(is_host_only).filter(|mistake| !mistake.piece.is_some_and(is_optional)));
    let explained = Vec::from_iter(found.iter().filter_map(|mistake| Some(&mistake.piece?.id)));
    found.extend(
        mistakes(|own| own.is_error)
            .filter(|mistake| mistake.piece.is_none_or(|piece| !explained.contains(&&piece.id))),
    );
    let mut seen = std::collections::HashSet::new();
    found.retain(|mistake| seen.insert(mistake.rendered.clone()));
    found
}

impl<'a> Mistake<'a> {
    pub fn unplaced(message: String) -> Self {
        Self { piece: None, place: None, rendered: message.clone(), message }
    }

    fn new(diagnostic: &Diagnostic, copy: &Copy<'a>) -> Self {
        let located = diagnostic.spots.iter().find_map(|spot| Some((spot, copy.piece_at(&spot.file, spot.line)?)));
        let Some((spot, (piece, offset))) = located else { return Self::unplaced(diagnostic.rendered.clone()) };
        let place = Place { file: piece.place.file.clone(), line: piece.place.line + offset, column: spot.column };
        let message = match diagnostic.message.split_once(HOST_ONLY) {
            Some((_, advice)) => advice.into(),
            None => format!("on the GPU, {}{}", diagnostic.message, advice(diagnostic, &spot.text, piece)),
        };
        let rendered = if piece.is_in_place && diagnostic.is_error {
            diagnostic.rendered.clone()
        } else {
            let source = fs::read_to_string(&place.file).unwrap_or_default();
            format!("{message}\n--> {place}\n{}", source.lines().nth(place.line - 1).unwrap_or_default())
        };
        Self { piece: Some(piece), place: Some(place), message, rendered }
    }
}

/// What to do about an error that the host's compiler may not have, at this word of a piece.
fn advice(diagnostic: &Diagnostic, word: &str, piece: &Piece) -> &'static str {
    let (message, is_closure) = (&diagnostic.message, piece.kind == Kind::Closure);
    let is_missing = ["cannot find", "failed to resolve", "unresolved"].iter().any(|start| message.starts_with(start));
    if STD_PRELUDE.contains(&word) || message.contains("`std`") || message.contains("`std::") {
        "\nGPU code has only the part of `std` that is in `core`: do what allocates, prints or reads on the host"
    } else if is_closure && word == "self" {
        "\nName what the closure needs of it between the bars, as in `|floor: u32 = self.floor|`"
    } else if is_closure && word == "Self" {
        "\nWrite the name of the type"
    } else if is_closure && message.starts_with("cannot find value") {
        "\nIf it is a variable, name it between the bars with its type, as in `|floor: u32|`"
    } else if is_missing || ["E0277", "E0369", "E0599"].contains(&&*diagnostic.code) {
        "\nIf the host has it, put `#[device]` on its definition or its `impl`. If it is from another crate, give that to \
         `Pipelines::dependency` in build.rs"
    } else {
        ""
    }
}

impl Failure {
    pub fn new(site: &Site, mistakes: &[&Mistake]) -> Self {
        let rendered =
            |mistakes: &[&Mistake]| Vec::from_iter(mistakes.iter().map(|mistake| &*mistake.rendered)).join("\n\n");
        let is_own =
            |mistake: &Mistake| mistake.piece.zip(site.piece).is_some_and(|(piece, own)| std::ptr::eq(piece, own));
        let report = match mistakes {
            [first @ Mistake { place: Some(Place { line, column, .. }), message, .. }, others @ ..]
                if is_own(first) =>
            {
                format!("{line}:{column}\n{message}\n\n{}", rendered(others))
            }
            _ => format!("\n{}", rendered(mistakes)),
        };
        Self { report: report.trim_end().to_owned() + &advice_if_untested(), rendered: rendered(mistakes) }
    }
}
