//! Learns which of a crate's imports and bounds the GPU has, by compiling the copy and taking out those that fail.
//!
//! Only the compiler can resolve a name through globs, macros and other crates. It is asked without the sites, so
//! editing a site does not make it ask again.

use super::Store;
use super::copy::{Copy, Crate, Form};
use super::mistakes::is_host_only;
use crate::error::Result;
use crate::scan::{Kind, Piece};
use crate::toolchain::{Compiler, Diagnostic, fingerprint};

/// The errors for two items of one name, which speak of the later one first.
const DUPLICATES: [&str; 4] = ["E0252", "E0255", "E0428", "E0592"];

/// The crate, with the form of each piece settled.
pub fn settle<'a>(mut of: Crate<'a>, compiler: &Compiler, store: &Store) -> Result<Crate<'a>> {
    let pieces = &of.outline.pieces;
    let optional =
        Vec::from_iter((0..pieces.len()).filter(|&at| is_optional(&pieces[at]) && of.forms[at] != Form::Absent));
    if optional.is_empty() {
        return Ok(of);
    }
    let described =
        of.pieces().filter(|(piece, _)| piece.kind != Kind::Closure).map(|(piece, form)| match piece.kind {
            Kind::Pipeline => (&piece.scope, piece.name.as_ref(), form),
            _ => (&piece.id, None, form),
        });
    let name = fingerprint((Vec::from_iter(described), &compiler.fingerprint, &of.outline.target.edition));
    if let Some(forms) = store.forms(&name).filter(|forms| forms.len() == optional.len()) {
        optional.iter().zip(forms).for_each(|(&index, form)| of.forms[index] = form);
        return Ok(of);
    }
    let scratch = store.scratch();
    loop {
        let copy = of.copy(&|_| false, compiler, &scratch)?;
        // The sites will fail with the library's error, and what is learnt without the library would be wrong.
        if copy.about_library.iter().any(|diagnostic| diagnostic.is_error) {
            return Ok(of);
        }
        let diagnostics = compiler.check(&copy.input(), &scratch)?.diagnostics;
        let refused = Vec::from_iter(diagnostics.iter().filter_map(|diagnostic| refused(diagnostic, &copy)));
        let is_refused = |&&index: &&usize| refused.contains(&&pieces[index].id);
        let indices = Vec::from_iter(optional.iter().filter(is_refused));
        if indices.is_empty() {
            store.keep_forms(&name, optional.iter().map(|&index| of.forms[index]))?;
            return Ok(of);
        }
        for &index in indices {
            let has_stand_in = of.forms[index] == Form::AsWritten && pieces[index].stand_in.is_some();
            of.forms[index] = if has_stand_in { Form::StandIn } else { Form::Absent };
        }
    }
}

/// Whether the copy can do without a piece, as long as no code uses it.
pub fn is_optional(piece: &Piece) -> bool {
    !piece.is_in_place && matches!(piece.kind, Kind::Import | Kind::Bound | Kind::HostItem)
}

/// The id of the piece that must go because of this message. It is no fault of an import to name a stand-in.
fn refused<'a>(diagnostic: &Diagnostic, copy: &Copy<'a>) -> Option<&'a String> {
    let spots = diagnostic.spots.iter().take(if DUPLICATES.contains(&&*diagnostic.code) { usize::MAX } else { 1 });
    let (piece, _) =
        spots.filter_map(|spot| copy.piece_at(&spot.file, spot.line)).find(|(piece, _)| is_optional(piece))?;
    (diagnostic.is_error || is_host_only(diagnostic) && piece.kind == Kind::Bound).then_some(&piece.id)
}
