//! Decides what the GPU gets of each item: its text, a stand-in, or only the sites inside it.

use proc_macro2::TokenTree;
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Attribute, Ident, ImplItem, Item, ItemImpl, ItemUse, Meta, Token, Type, Visibility};

use super::{Kind, Marked, Piece, Place, StandIn, Walk, words};
use crate::scan::imports;

const PLAIN_DERIVES: [&str; 11] =
    ["Clone", "Copy", "Debug", "Default", "Eq", "Hash", "Ord", "PartialEq", "PartialOrd", "Pod", "Zeroable"];

impl Walk<'_> {
    pub(super) fn item(&mut self, item: &Item) {
        let (name, written) = name_and_attributes(item);
        let attributes = self.conditions.expand(written);
        let is_site = has_attribute(&attributes, "pipeline") || has_attribute(&attributes, "kernel");
        let is_marked = is_site || self.at.marked != Marked::ByItem || has_attribute(&attributes, "device");
        if !self.is_present(written, is_marked && !matches!(item, Item::Mod(_) | Item::Use(_))) {
            return;
        }
        match item {
            Item::Mod(module) => self.module(module, &attributes),
            Item::Use(import) => self.import(import),
            Item::Fn(function) if is_site => {
                let start = Place::of(&self.at.file, function.sig.ident.span());
                let instances = attributes.iter().map(listed_types).sum::<usize>().max(1);
                let piece = self.add_marked(Kind::Pipeline, item, name, written);
                piece.stand_in = Some(StandIn::for_pipeline(&function.sig.ident, &function.vis));
                (piece.start, piece.instances) = (Some(start), instances);
            }
            _ if is_marked => _ = self.add_marked(Kind::Item, item, name, written),
            Item::ExternCrate(_) => _ = self.add(Kind::Import, item.span(), source_of(item)),
            Item::Impl(block) => self.host_impl(block),
            _ => self.host_item(item),
        }
    }

    /// Whether the GPU's copy may have an item, which it does if the host has it. But a marked item's `cfg` of the
    /// `target_arch` is left for the GPU's compiler, so that the item can have a form for each processor.
    fn is_present(&mut self, attributes: &[Attribute], is_marked: bool) -> bool {
        let settled = attributes.iter().filter(|attribute| !is_marked || is_for_the_host(attribute));
        self.at.marked == Marked::InPlace || self.conditions.apply(&Vec::from_iter(settled.cloned())).is_some()
    }

    fn add_marked(
        &mut self,
        kind: Kind,
        item: &impl Spanned,
        name: Option<&Ident>,
        attributes: &[Attribute],
    ) -> &mut Piece {
        let mut text = source_of(item);
        if self.at.marked != Marked::InPlace {
            for settled in attributes.iter().filter(|attribute| is_for_the_host(attribute)).map(source_of) {
                text = text.replacen(&settled, &settled.replace(|letter| letter != '\n', " "), 1);
            }
        }
        let piece = self.add(kind, item.span(), text);
        piece.name = name.filter(|_| !attributes.iter().any(may_define_more)).map(|name| name.unraw().to_string());
        piece
    }

    fn import(&mut self, item: &ItemUse) {
        // In a named module, these may choose between two imports of one name.
        let is_in_place = self.at.marked == Marked::InPlace;
        let attributes = String::from_iter(item.attrs.iter().filter(|_| is_in_place).map(source_of));
        for import in imports::split(item) {
            let text = format!("{attributes}{} use {};", item.vis.to_token_stream(), import.tree());
            let piece = self.add(Kind::Import, item.span(), text);
            piece.stand_in = import.name.as_ref().and_then(|name| StandIn::for_import(name, &item.vis, &import.path));
            (piece.is_shared, piece.is_renaming) = (!matches!(item.vis, Visibility::Inherited), import.is_renaming);
            piece.name = import.name.as_ref().filter(|_| !import.acts_unnamed()).map(|name| name.unraw().to_string());
        }
    }

    fn host_item(&mut self, item: &Item) {
        if let Some(stand_in) = StandIn::for_item(item) {
            self.add_stand_in(item.span(), stand_in);
        }
        match item {
            Item::Fn(function) => self.function(&function.sig, &function.block),
            Item::Trait(definition) => {
                self.at.generics.push(definition.generics.clone());
                visit::visit_item_trait(self, definition);
            }
            // The definition of a macro has no sites until it is expanded.
            Item::Macro(definition) if definition.ident.is_some() => {}
            _ => visit::visit_item(self, item),
        }
    }

    /// Each member of a type's own `impl` is for the GPU or not on its own, in an `impl` of its own.
    fn host_impl(&mut self, block: &ItemImpl) {
        let (generics, bounds) = (block.generics.to_token_stream(), block.generics.where_clause.to_token_stream());
        let head = format!("impl {generics} {} {bounds} {{", block.self_ty.to_token_stream());
        self.at.generics.push(block.generics.clone());
        for member in &block.items {
            let (name, written) = match member {
                ImplItem::Const(member) => (&member.ident, &member.attrs),
                ImplItem::Fn(member) => (&member.sig.ident, &member.attrs),
                _ => continue,
            };
            self.within(|this| {
                let is_marked = has_attribute(&this.conditions.expand(written), "device");
                if !this.is_present(written, is_marked) {
                    return;
                }
                let piece = match block.trait_ {
                    Some(_) => None,
                    None if is_marked => Some(this.add_marked(Kind::Item, member, Some(name), written)),
                    None => StandIn::for_member(member).map(|stand_in| this.add_stand_in(name.span(), stand_in)),
                };
                if let Some(piece) = piece {
                    piece.id = crate::toolchain::fingerprint((&piece.id, &head));
                    piece.words.extend(words(head.parse().unwrap_or_default()).into_iter().filter(|_| is_marked));
                    piece.frame = [head.clone(), "}".into()];
                }
                match member {
                    ImplItem::Fn(method) if !is_marked => this.function(&method.sig, &method.block),
                    ImplItem::Const(constant) if !is_marked => this.visit_expr(&constant.expr),
                    _ => {}
                }
            });
        }
    }
}

/// Whether there is an attribute of this name, by any path.
pub fn has_attribute(attributes: &[Meta], name: &str) -> bool {
    attributes.iter().any(|meta| meta.path().segments.last().is_some_and(|last| last.ident == name))
}

/// Whether it may be a macro that gives its item other names to be used by, as `derive(Record)` does.
fn may_define_more(attribute: &Attribute) -> bool {
    let is_plain = |word: &String| PLAIN_DERIVES.contains(&&**word) || word.starts_with(char::is_lowercase);
    let words = words(attribute.meta.to_token_stream());
    words.contains("derive") && !words.iter().all(is_plain)
}

/// Whether it is a `cfg` that the host's settings decide.
fn is_for_the_host(attribute: &Attribute) -> bool {
    attribute.path().is_ident("cfg") && !words(attribute.meta.to_token_stream()).contains("target_arch")
}

/// The text as it was written, with its comments and its layout.
pub fn source_of(syntax: &impl Spanned) -> String {
    syntax.span().source_text().unwrap_or_default()
}

fn name_and_attributes(item: &Item) -> (Option<&Ident>, &[Attribute]) {
    match item {
        Item::Const(item) => (Some(&item.ident).filter(|name| *name != "_"), &item.attrs),
        Item::Enum(item) => (Some(&item.ident), &item.attrs),
        Item::Fn(item) => (Some(&item.sig.ident), &item.attrs),
        Item::Macro(item) => (item.ident.as_ref(), &item.attrs),
        Item::Static(item) => (Some(&item.ident), &item.attrs),
        Item::Struct(item) => (Some(&item.ident), &item.attrs),
        Item::Type(item) => (Some(&item.ident), &item.attrs),
        Item::Union(item) => (Some(&item.ident), &item.attrs),
        // A trait's methods are used without its name.
        Item::Trait(item) => (None, &item.attrs),
        Item::ExternCrate(item) => (None, &item.attrs),
        Item::ForeignMod(item) => (None, &item.attrs),
        Item::Impl(item) => (None, &item.attrs),
        Item::Mod(item) => (None, &item.attrs),
        Item::Use(item) => (None, &item.attrs),
        _ => (None, &[]),
    }
}

/// How many types there are in the lists of an attribute such as `pipeline(T = [u32, f32])`.
fn listed_types(attribute: &Meta) -> usize {
    let Meta::List(attribute) = attribute else { return 0 };
    let types = |token| match token {
        TokenTree::Group(list) => Punctuated::<Type, Token![,]>::parse_terminated.parse2(list.stream()).ok(),
        _ => None,
    };
    attribute.tokens.clone().into_iter().filter_map(types).map(|types| types.len()).sum()
}
