//! What the GPU's copy of a crate has in place of an item that is for the host alone.
//!
//! Leaving the item out would not do: its name could then mean another item, from an outer scope or a glob import, and
//! the two compilations would disagree. A stand-in is deprecated, so the compiler reports each use with our own words.

use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{GenericParam, Ident, ImplItem, Item, Visibility};

/// The note of each stand-in starts with this.
pub const HOST_ONLY: &str = "upthrust: ";

pub struct StandIn {
    pub name: String,
    pub text: String,
}

impl StandIn {
    /// Each of the `shapes` has `@` in place of the name.
    fn new(name: &Ident, visibility: &Visibility, shapes: &[&str], advice: &str) -> Self {
        let (note, visibility) = (format!("{HOST_ONLY}`{name}` {advice}"), visibility.to_token_stream());
        let item =
            |shape: &&str| format!("#[deprecated = {note:?}] {visibility} {} ", shape.replace('@', &name.to_string()));
        Self { name: name.unraw().to_string(), text: shapes.iter().map(item).collect() }
    }

    pub fn for_item(item: &Item) -> Option<Self> {
        let (name, visibility, shapes): (_, _, &[_]) = match item {
            Item::Const(item) if item.ident != "_" => (&item.ident, &item.vis, &[CONSTANT]),
            Item::Static(item) => (&item.ident, &item.vis, &[CONSTANT]),
            Item::Fn(item) => (&item.sig.ident, &item.vis, &[FUNCTION]),
            Item::Struct(item) if matches!(item.fields, syn::Fields::Named(_)) => (&item.ident, &item.vis, &[TYPE]),
            Item::Struct(item) => (&item.ident, &item.vis, &[TYPE, FUNCTION]),
            Item::Enum(item) => (&item.ident, &item.vis, &[TYPE]),
            Item::Union(item) => (&item.ident, &item.vis, &[TYPE]),
            Item::Type(item) if !is_result(&item.ident) => (&item.ident, &item.vis, &[TYPE]),
            Item::Trait(item) => (&item.ident, &item.vis, &["trait @ {}"]),
            Item::Macro(item) => {
                (item.ident.as_ref()?, &Visibility::Inherited, &["macro_rules! @ { ($($any:tt)*) => {} }"])
            }
            _ => return None,
        };
        Some(Self::new(name, visibility, shapes, "is not compiled for the GPU: put `#[device]` on it"))
    }

    pub fn for_member(member: &ImplItem) -> Option<Self> {
        let (name, visibility, shape) = match member {
            ImplItem::Const(member) => (&member.ident, &member.vis, CONSTANT),
            ImplItem::Fn(member) if member.sig.receiver().is_some() => {
                (&member.sig.ident, &member.vis, "fn @(&self) {}")
            }
            ImplItem::Fn(member) => (&member.sig.ident, &member.vis, FUNCTION),
            _ => return None,
        };
        Some(Self::new(
            name,
            visibility,
            &[shape],
            "is not compiled for the GPU: put `#[device]` on it or on its `impl`",
        ))
    }

    /// For an import that the GPU lacks. Only the case of its name tells what it is.
    pub fn for_import(name: &Ident, visibility: &Visibility, path: &str) -> Option<Self> {
        let shapes: &[_] = match name.unraw().to_string() {
            text if text == "_" || is_result(name) => return None,
            text if text.starts_with(char::is_lowercase) => &[FUNCTION],
            text if text.contains(char::is_lowercase) => &[TYPE],
            _ => &[TYPE, CONSTANT],
        };
        let advice = match path.trim_start_matches("::").split("::").next() {
            Some("std" | "alloc") => "which the GPU does not have: only what is in `core` works there",
            Some("upthrust") => "which is for the host: GPU code has what is in `upthrust::prelude`",
            _ => {
                "which the GPU does not have: put `#[device]` on it, or give its crate to `Pipelines::dependency` in build.rs"
            }
        };
        Some(Self::new(name, visibility, shapes, &format!("is `{path}`, {advice}")))
    }

    /// For a generic parameter of the function that a closure is in.
    pub fn for_parameter(parameter: &GenericParam) -> Option<Self> {
        let (name, shape, advice) = match parameter {
            GenericParam::Type(own) => (
                &own.ident,
                TYPE,
                format!("is generic, so list its types: `gpu!({} = [u32, f32], |...| ...)`", own.ident),
            ),
            GenericParam::Const(own) => {
                (&own.ident, CONSTANT, format!("is generic, so pass it as a value: `|n: usize = {}| ...`", own.ident))
            }
            GenericParam::Lifetime(_) => return None,
        };
        Some(Self::new(name, &Visibility::Inherited, &[shape], &advice))
    }

    /// For a pipeline that a compilation has no use for, or that has an error of its own.
    pub fn for_pipeline(name: &Ident, visibility: &Visibility) -> Self {
        Self::new(name, visibility, &[TYPE], "does not compile for the GPU")
    }
}

const CONSTANT: &str = "const @: () = ();";
const FUNCTION: &str = "fn @() {}";
const TYPE: &str = "enum @ {}";

/// A host's `Result` nearly always stands for the prelude's, which GPU code in its scope then gets.
fn is_result(name: &Ident) -> bool {
    name == "Result"
}
