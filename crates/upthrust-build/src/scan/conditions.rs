//! Evaluates `cfg` and `cfg_attr` as the host's compilation will, to learn which code that has.

use std::env;

use proc_macro2::{TokenStream, TokenTree};
use syn::{Attribute, Meta};

/// Cargo or its tools set these, so a build script does not.
const STANDARD: [&str; 12] = [
    "clippy",
    "debug_assertions",
    "doc",
    "docsrs",
    "doctest",
    "false",
    "feature",
    "miri",
    "panic",
    "test",
    "unix",
    "windows",
];

pub struct Conditions<'a> {
    is_test: bool,
    /// Those that the build script sets.
    own: &'a [String],
    /// How often `test` has been asked about.
    pub tests_for_test: usize,
    /// The conditions that were found unset, and that a build script could set without our knowing.
    pub unset: Vec<String>,
}

impl<'a> Conditions<'a> {
    pub fn new(is_test: bool, own: &'a [String]) -> Self {
        Self { is_test, own, tests_for_test: 0, unset: Vec::new() }
    }

    /// The attributes that an item has once each `cfg_attr` is expanded, or nothing if a `cfg` removes the item.
    pub fn apply(&mut self, attributes: &[Attribute]) -> Option<Vec<Meta>> {
        let expanded = self.expand(attributes);
        let conditions = expanded.iter().filter_map(|meta| arguments(meta, "cfg"));
        conditions.flatten().all(|condition| self.holds(condition)).then_some(expanded)
    }

    /// The attributes that an item has once each `cfg_attr` is expanded.
    pub fn expand(&mut self, attributes: &[Attribute]) -> Vec<Meta> {
        let mut pending = Vec::from_iter(attributes.iter().rev().map(|attribute| attribute.meta.clone()));
        let mut expanded = Vec::new();
        while let Some(meta) = pending.pop() {
            match arguments(&meta, "cfg_attr").as_deref() {
                Some([condition, added @ ..]) if self.holds(condition.clone()) => {
                    pending.extend(added.iter().rev().filter_map(|meta| syn::parse2(meta.clone()).ok()));
                }
                Some(_) => {}
                None => expanded.push(meta),
            }
        }
        expanded
    }

    fn holds(&mut self, condition: TokenStream) -> bool {
        match &Vec::from_iter(condition)[..] {
            [TokenTree::Ident(operator), TokenTree::Group(operands)] => {
                let values =
                    Vec::from_iter(split_at_commas(operands.stream()).into_iter().map(|next| self.holds(next)));
                if operator == "all" { !values.contains(&false) } else { values.contains(&true) == (operator == "any") }
            }
            [TokenTree::Ident(name)] => self.is_set(&name.to_string(), None),
            [TokenTree::Ident(name), _, value] => {
                self.is_set(&name.to_string(), Some(value.to_string().trim_matches('"')))
            }
            _ => false,
        }
    }

    fn is_set(&mut self, name: &str, value: Option<&str>) -> bool {
        if name == "test" {
            self.tests_for_test += 1;
            return self.is_test;
        }
        let spelt = value.map_or(name.into(), |value| format!("{name}=\"{value}\""));
        let values = env::var(format!("CARGO_CFG_{}", name.to_uppercase()));
        let is_set = name == "true"
            || values.is_ok_and(|values| value.is_none_or(|value| values.split(',').any(|listed| listed == value)))
            || self.own.iter().any(|own| crate::toolchain::without_blanks(own) == spelt);
        if !is_set && !STANDARD.contains(&name) && !name.starts_with("target_") {
            self.unset.push(spelt);
        }
        is_set
    }
}

/// The arguments of an attribute, if it has this name.
fn arguments(meta: &Meta, name: &str) -> Option<Vec<TokenStream>> {
    meta.require_list().ok().filter(|list| list.path.is_ident(name)).map(|list| split_at_commas(list.tokens.clone()))
}

fn split_at_commas(tokens: TokenStream) -> Vec<TokenStream> {
    let tokens = Vec::from_iter(tokens);
    let parts = tokens.split(|token| matches!(token, TokenTree::Punct(mark) if mark.as_char() == ','));
    parts.filter(|part| !part.is_empty()).map(|part| part.iter().cloned().collect()).collect()
}

#[cfg(test)]
mod tests {
    use super::Conditions;

    #[test]
    fn conditions_combine_and_unknown_ones_are_noted() {
        let own = [r#"mode = "exact""#.to_owned()];
        let mut conditions = Conditions::new(true, &own);
        let mut holds = |text: &str| conditions.holds(text.parse().unwrap());
        assert!(holds(r#"all(test, mode = "exact", not(fast),)"#) && holds("all()") && holds("any(miri, true)"));
        assert!(!holds(r#"mode = "rough""#) && !holds("any()") && !holds("not(test)"));
        assert_eq!(conditions.unset, ["fast", r#"mode="rough""#]);
    }
}
