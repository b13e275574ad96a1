//! Takes a `use` apart, since the GPU may have some of its names and lack others.

use syn::{Ident, ItemUse, UseTree};

/// One name of a `use`, or one glob.
#[derive(Debug, PartialEq)]
pub struct Import {
    pub path: String,
    /// The name that it binds.
    pub name: Option<Ident>,
    pub is_renaming: bool,
}

pub fn split(item: &ItemUse) -> Vec<Import> {
    let mut imports = Vec::new();
    add(&item.tree, if item.leading_colon.is_some() { "::" } else { "" }, None, &mut imports);
    imports
}

fn add(tree: &UseTree, prefix: &str, parent: Option<&Ident>, imports: &mut Vec<Import>) {
    let path = |last: &Ident| if last == "self" { format!("{prefix}{{self}}") } else { format!("{prefix}{last}") };
    match tree {
        UseTree::Path(step) => add(&step.tree, &format!("{prefix}{}::", step.ident), Some(&step.ident), imports),
        UseTree::Group(group) => group.items.iter().for_each(|tree| add(tree, prefix, parent, imports)),
        UseTree::Glob(_) => imports.push(Import { path: format!("{prefix}*"), name: None, is_renaming: false }),
        UseTree::Name(last) => {
            let name = if last.ident == "self" { parent } else { Some(&last.ident) };
            imports.push(Import { path: path(&last.ident), name: name.cloned(), is_renaming: false });
        }
        UseTree::Rename(last) => {
            let path = path(&last.ident).replace("::{self}", "");
            imports.push(Import { path, name: Some(last.rename.clone()), is_renaming: true });
        }
    }
}

impl Import {
    /// What follows `use`.
    pub fn tree(&self) -> String {
        match &self.name {
            Some(name) if self.is_renaming => format!("{} as {name}", self.path),
            _ => self.path.clone(),
        }
    }

    /// Whether it can change what code means that does not name it, as a glob or a trait of methods can. A trait of the
    /// standard library can make code compile, but no longer once it does.
    pub fn acts_unnamed(&self) -> bool {
        let is_standard = matches!(self.path.trim_start_matches("::").split("::").next(), Some("std" | "core"));
        let may_be_a_trait = |name: &Ident| !name.to_string().starts_with(char::is_lowercase) && !is_standard;
        self.name.as_ref().is_none_or(may_be_a_trait)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_name_gets_an_import_of_its_own() {
        let imports = super::split(&syn::parse_quote!(
            use ::a::{
                self,
                b::{self as c, *},
                Shape, d as _,
            };
        ));
        let trees = Vec::from_iter(imports.iter().map(|import| (import.tree(), import.acts_unnamed())));
        let expected = [
            ("::a::{self}", false),
            ("::a::b as c", false),
            ("::a::b::*", true),
            ("::a::Shape", true),
            ("::a::d as _", true),
        ];
        assert_eq!(trees, expected.map(|(tree, acts)| (tree.to_owned(), acts)));
    }
}
