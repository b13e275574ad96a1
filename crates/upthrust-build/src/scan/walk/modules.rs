//! Follows `mod` declarations to their files, as the compiler does.

use std::fs;
use std::path::{Path, PathBuf};

use quote::ToTokens;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Expr, ExprLit, ItemMod, Lit, Meta};

use super::items::{has_attribute, source_of};
use super::{Kind, Marked, Part, Walk};
use crate::error::{Context, Result};

/// The files of the modules that the build script names.
pub fn named_modules(package: &Path, modules: &[PathBuf]) -> Result<Vec<PathBuf>> {
    modules.iter().map(|module| package.join(module)).map(|file| file.canonicalize().at(&file)).collect()
}

impl Walk<'_> {
    pub(super) fn file(&mut self, file: &Path) {
        let Ok(text) = fs::read_to_string(file) else { return };
        self.files.insert(file.into());
        let Ok(parsed) = syn::parse_file(&text) else { return };
        self.at.file = file.into();
        if self.at.marked == Marked::InPlace {
            // An inner attribute, such as a `cfg`, bears on all that is in the file.
            self.at.scope += &not_documentation(&parsed.attrs);
        } else if self.conditions.apply(&parsed.attrs).is_none() {
            return;
        }
        parsed.items.iter().for_each(|item| self.visit_item(item));
    }

    /// Walks a crate that has nothing but the module in this file.
    pub(super) fn lone_module(&mut self, file: &Path) {
        let named = if file.ends_with("mod.rs") { file.parent().unwrap_or(file) } else { file };
        if let Ok(declaration) =
            syn::parse_str(&format!("pub mod {};", named.file_stem().unwrap_or_default().display()))
        {
            self.visit_item(&declaration);
        }
    }

    pub(super) fn module(&mut self, module: &ItemMod, attributes: &[Meta]) {
        let (name, path) = (module.ident.unraw().to_string(), path_in(attributes));
        let is_marked = self.at.marked != Marked::ByItem || has_attribute(attributes, "device");
        if let Some((_, items)) = &module.content {
            let folder = path.map_or_else(|| self.at.folder.join(&name), |path| self.at.path_base.join(path));
            (self.at.path_base, self.at.folder) = (folder.clone(), folder);
            if is_marked && self.at.marked == Marked::ByItem {
                self.at.marked = Marked::Whole;
            }
            return self.inside(module, |this| items.iter().for_each(|item| this.visit_item(item)));
        }

        let folder = self.at.folder.join(&name);
        let file = match &path {
            Some(path) => self.at.path_base.join(path),
            None if folder.join("mod.rs").exists() => folder.join("mod.rs"),
            None => self.at.folder.join(format!("{name}.rs")),
        };
        self.at.path_base = file.parent().unwrap_or(&file).into();
        self.at.folder = if path.is_some() { self.at.path_base.clone() } else { folder };
        let Ok(file) = file.canonicalize() else { return };
        if self.at.marked != Marked::InPlace && (is_marked || self.named_modules.contains(&file)) {
            let path = path.map(|_| format!("#[path = {file:?}]")).unwrap_or_default();
            let (macro_use, visibility) = (macro_use(module), source_of(&module.vis));
            self.add(Kind::Item, module.span(), format!("{path} {macro_use} {visibility} mod {};", module.ident));
            self.at.marked = Marked::InPlace;
        }
        // Modules that declare each other would never end.
        if self.at.scope.matches('/').count() < 100 {
            self.inside(module, |this| this.file(&file));
        }
    }

    /// The copy of a module is inline, with the path that lets named modules in it be found.
    fn inside(&mut self, module: &ItemMod, walk: impl FnOnce(&mut Self)) {
        let (name, is_copied) = (&module.ident, self.at.marked != Marked::InPlace);
        if is_copied {
            let (macro_use, visibility, folder) = (macro_use(module), source_of(&module.vis), &self.at.folder);
            self.parts.push(Part::Scope(format!("#[path = {folder:?}] {macro_use} {visibility} mod {name} {{")));
        } else {
            self.at.scope += &not_documentation(&module.attrs);
        }
        self.at.scope += &format!("{name}/");
        walk(self);
        self.parts.extend(is_copied.then(|| Part::Scope("}".into())));
    }
}

fn macro_use(module: &ItemMod) -> &'static str {
    if module.attrs.iter().any(|attribute| attribute.path().is_ident("macro_use")) { "#[macro_use]" } else { "" }
}

fn not_documentation(attributes: &[syn::Attribute]) -> String {
    let kept = attributes.iter().filter(|attribute| !attribute.path().is_ident("doc"));
    kept.map(|attribute| attribute.to_token_stream().to_string()).collect()
}

fn path_in(attributes: &[Meta]) -> Option<String> {
    let path = attributes.iter().find(|meta| meta.path().is_ident("path"))?;
    match &path.require_name_value().ok()?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(path), .. }) => Some(path.value()),
        _ => None,
    }
}
