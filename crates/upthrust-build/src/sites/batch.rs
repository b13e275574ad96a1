//! Compiles several sites of one crate at once, and gives each its modules, or the mistake that stopped it.

use std::collections::BTreeSet;

use super::copy::Copy;
use super::mistakes::{self, Failure, Mistake};
use super::store::{Inputs, Store};
use super::{Site, output};
use crate::error::Result;
use crate::ptx;
use crate::scan::{Piece, Role};
use crate::toolchain::{Compiler, Diagnostic, without_blanks, write_if_changed};

/// Puts the sites that compile in the store, and returns the tags of the others.
pub fn compile(sites: &[&Site], compiler: &Compiler, store: &Store) -> Result<Vec<(String, Failure)>> {
    let Some(first) = sites.first() else { return Ok(Vec::new()) };
    let scratch = store.scratch();
    let copy = first.of.copy(&|piece| sites.iter().any(|site| site.reaches(piece)), compiler, &scratch)?;
    let mistakes = mistakes::among(&copy.about_library, &copy);
    if copy.about_library.iter().any(|diagnostic| diagnostic.is_error) {
        return share_out(&mistakes, sites, compiler, store);
    }

    // A pipeline that is not listed would count as one that a macro defines.
    let tag = |piece: &Piece| {
        sites
            .iter()
            .find(|site| site.piece.is_some_and(|own| std::ptr::eq(own, piece)))
            .map_or("unwanted", |site| &site.tag)
    };
    let line = |piece: &Piece| Some(output::line(tag(piece), "all()", "*", &copy.start_of(piece)?));
    let (list, wanted) = (scratch.join("sites"), Vec::from_iter(sites.iter().map(|site| site.request())).join(","));
    write_if_changed(&list, &String::from_iter(first.of.outline.pieces.iter().filter_map(line)))?;
    let (outcome, text) = compiler.ptx(&copy.input(), &scratch, &list, &wanted)?;

    let mut mistakes = Vec::from_iter(mistakes.into_iter().chain(mistakes::among(&outcome.diagnostics, &copy)));
    if !outcome.is_success && mistakes.is_empty() {
        mistakes.push(Mistake::unplaced("the compiler stopped without a message".into()));
    }
    if !mistakes.is_empty() {
        return share_out(&mistakes, sites, compiler, store);
    }
    let unset_cfgs = unset_cfgs(outcome.diagnostics.iter().chain(&copy.about_library), &compiler.cfgs);
    let inputs = store.inputs(copy.input().folder, [&outcome.rule, &copy.library_rule], unset_cfgs);
    match ptx::split(&text) {
        Ok(modules) => keep(modules, sites, &copy, &inputs, store),
        Err(error) => share_out(&[Mistake::unplaced(error.to_string())], sites, compiler, store),
    }
}

fn keep(
    modules: impl IntoIterator<Item = (String, Result<ptx::Module>)>,
    sites: &[&Site],
    copy: &Copy,
    inputs: &Inputs,
    store: &Store,
) -> Result<Vec<(String, Failure)>> {
    let mut of_sites = Vec::from_iter(sites.iter().map(|_| Vec::new()));
    for (key, module) in modules {
        let unlisted = || sites.iter().position(|site| site.piece.is_none());
        let Some(index) = sites.iter().position(|site| key.contains(&site.tag)).or_else(unlisted) else { continue };
        of_sites[index].push(module.map(|mut module| {
            if module.can_panic {
                let anchor =
                    |file: &str, line| copy.piece_at(file, line).map(|(piece, offset)| (piece.id.clone(), offset));
                module.text = ptx::locations::detach(&module.text, anchor);
            }
            if sites[index].piece.is_some() {
                module.text = ptx::without_place(&module.text);
            }
            (key, module)
        }));
    }
    let mut failures = Vec::new();
    for (site, modules) in sites.iter().zip(of_sites) {
        match modules.into_iter().collect::<Result<Vec<_>>>() {
            Ok(modules) => store.keep(site, &modules, inputs)?,
            Err(error) => {
                failures.push((site.tag.clone(), Failure::new(site, &[&Mistake::unplaced(error.to_string())])))
            }
        }
    }
    Ok(failures)
}

/// Fails the sites that reach a mistake, and compiles the rest again. Thus a mistake in a test stops only that test.
fn share_out(
    mistakes: &[Mistake],
    sites: &[&Site],
    compiler: &Compiler,
    store: &Store,
) -> Result<Vec<(String, Failure)>> {
    let (mut failures, mut others) = (Vec::new(), Vec::new());
    for &site in sites {
        let own =
            Vec::from_iter(mistakes.iter().filter(|mistake| mistake.piece.is_some_and(|piece| site.reaches(piece))));
        if own.is_empty() { others.push(site) } else { failures.push((site.tag.clone(), Failure::new(site, &own))) }
    }
    if !failures.is_empty() {
        failures.extend(compile(&others, compiler, store)?);
    } else if sites.len() > 1 && mistakes.iter().all(|mistake| mistake.piece.is_none()) && !is_a_named_module(sites) {
        let (front, back) = sites.split_at(sites.len() / 2);
        failures.extend(compile(front, compiler, store)?.into_iter().chain(compile(back, compiler, store)?));
    } else {
        failures.extend(sites.iter().map(|site| (site.tag.clone(), Failure::new(site, &Vec::from_iter(mistakes)))));
    }
    Ok(failures)
}

/// Any mistake in one ends the build script, so there is no need to find the site that has it.
fn is_a_named_module(sites: &[&Site]) -> bool {
    sites[0].of.outline.target.role == Role::Module
}

/// The conditions, such as `fast` or `mode="exact"`, that the compiler had never heard of, and that are not among those
/// that were set. They did not hold for the GPU, so they must not hold for the host.
fn unset_cfgs<'a>(diagnostics: impl Iterator<Item = &'a Diagnostic>, set: &[String]) -> BTreeSet<String> {
    let unknown = diagnostics.filter(|diagnostic| diagnostic.message.starts_with("unexpected `cfg` condition name"));
    let conditions = unknown.filter_map(|diagnostic| Some(without_blanks(&diagnostic.spots.first()?.text)));
    conditions.filter(|cfg| !set.iter().any(|set| without_blanks(set) == *cfg)).collect()
}
