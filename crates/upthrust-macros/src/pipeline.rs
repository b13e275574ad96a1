//! Reads and checks the function under `#[pipeline]`.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{
    Attribute, Error, FnArg, GenericArgument, GenericParam, Ident, ItemFn, Pat, PathArguments, Result, ReturnType,
    Token, Type,
};

use crate::text;

/// The attribute that a pipeline was made by.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Pipeline,
    Kernel,
}

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Pipeline => "pipeline",
            Self::Kernel => "kernel",
        }
    }
}

#[derive(Clone)]
pub struct Pipeline {
    pub kind: Kind,
    pub function: ItemFn,
    pub parameters: Vec<Parameter>,
    pub plan_type: Type,
    pub instances: Vec<Instance>,
    /// Whether the function returns an `Unnamed` in place of its plan, as that of a `gpu!` closure does.
    pub is_unnamed: bool,
}

/// One of the copies that a pipeline is built in.
#[derive(Clone, Default)]
pub struct Instance {
    pub types: Vec<Type>,
    /// The `cfg`s of the lists that its types came from.
    pub conditions: Vec<Attribute>,
}

#[derive(Clone)]
pub struct Parameter {
    pub name: Ident,
    /// The type as written.
    pub declared: Type,
    pub role: Role,
}

/// What a parameter stands for, with the type of its items.
#[derive(Clone)]
pub enum Role {
    Slice(Type),
    SliceMut(Type),
    Rows(Type),
    Table(Type),
    TableRows(Type),
    Segments,
    /// Those of the payloads and of the keys.
    Tree(Vec<Type>),
    Value,
}

/// `T = [u32, f32]`, perhaps after a `#[cfg(...)]`.
pub struct Choices {
    conditions: Vec<Attribute>,
    pub parameter: Ident,
    types: Punctuated<Type, Token![,]>,
}

impl Parse for Choices {
    fn parse(input: ParseStream) -> Result<Self> {
        let (conditions, parameter) = (Attribute::parse_outer(input)?, input.parse()?);
        input.parse::<Token![=]>()?;
        let types;
        syn::bracketed!(types in input);
        Ok(Self { conditions, parameter, types: Punctuated::parse_terminated(&types)? })
    }
}

impl Pipeline {
    pub fn new(kind: Kind, attribute: TokenStream, mut function: ItemFn) -> Result<Self> {
        // The edition of the word `impl` decides whether the plan may borrow the arguments, which 2021's does not allow.
        if let ReturnType::Type(_, returned) = &mut function.sig.output
            && let Type::ImplTrait(plan) = &mut **returned
        {
            plan.impl_token.span = plan.impl_token.span.resolved_at(proc_macro2::Span::call_site());
        }
        let choices = Punctuated::<Choices, Token![,]>::parse_terminated.parse2(attribute)?;
        Self::with_choices(kind, &Vec::from_iter(choices), function)
    }

    pub fn with_choices(kind: Kind, choices: &[Choices], function: ItemFn) -> Result<Self> {
        let ReturnType::Type(_, plan_type) = &function.sig.output else {
            return Err(Error::new_spanned(
                &function.sig,
                "a pipeline returns a plan, such as `impl View<Item = u32>`",
            ));
        };
        Ok(Self {
            kind,
            parameters: function.sig.inputs.iter().enumerate().map(Parameter::parse).collect::<Result<_>>()?,
            plan_type: (**plan_type).clone(),
            instances: instances(kind.name(), &function, choices)?,
            is_unnamed: false,
            function,
        })
    }

    /// Whether any parameter is device memory.
    pub fn borrows(&self) -> bool {
        self.parameters.iter().any(|parameter| !matches!(parameter.role, Role::Value))
    }

    /// A hash of an instance's text: the function's tokens, and the types that it is built for.
    pub fn text_hash(&self, instance: usize) -> u64 {
        let (ItemFn { sig, block, .. }, types) = (&self.function, &self.instances[instance].types);
        text::hash(quote!(#sig #block #(#types),*))
    }

    /// The name of an instance's kernels. The host's build and the GPU's must agree on it, though their crates and
    /// module paths differ. So it comes from the text, and from the builder's tag or else the place in the source.
    pub fn key(&self, instance: usize, tag: Option<&str>) -> String {
        let name = &self.function.sig.ident;
        let tag = tag.map(String::from).unwrap_or_else(|| {
            let (span, mut hasher) = (name.span().unwrap(), DefaultHasher::new());
            let file = span.local_file().and_then(|file| file.canonicalize().ok());
            (file, span.line(), span.column()).hash(&mut hasher);
            format!("{:016x}", hasher.finish())
        });
        let ascii: String = name.unraw().to_string().chars().filter(char::is_ascii).collect();
        format!("{ascii}_{instance}_{tag}{:016x}", self.text_hash(instance))
    }
}

fn instances(kind: &str, function: &ItemFn, choices: &[Choices]) -> Result<Vec<Instance>> {
    let generics = &function.sig.generics;
    if let Some(stray) = choices.iter().find(|listed| generics.type_params().all(|own| own.ident != listed.parameter)) {
        return Err(Error::new_spanned(&stray.parameter, format!("the {kind} has no such type parameter")));
    }
    let mut instances = vec![Instance::default()];
    for parameter in &generics.params {
        let GenericParam::Type(parameter) = parameter else {
            return Err(Error::new_spanned(parameter, format!("a {kind} can be generic only over types")));
        };
        let name = &parameter.ident;
        let lists = Vec::from_iter(choices.iter().filter(|listed| listed.parameter == *name));
        if lists.is_empty() {
            let advice = format!("list the types to build this {kind} for: `#[{kind}({name} = [u32, f32])]`");
            return Err(Error::new_spanned(name, advice));
        }
        for earlier in std::mem::take(&mut instances) {
            for list in &lists {
                instances.extend(list.types.iter().map(|next| Instance {
                    types: [&earlier.types[..], std::slice::from_ref(next)].concat(),
                    conditions: [&earlier.conditions[..], &list.conditions].concat(),
                }));
            }
        }
    }
    Ok(instances)
}

impl Parameter {
    /// The type that the caller passes. `values` gives the type that holds a jagged array's items.
    pub fn host_type(&self, lifetime: TokenStream, values: fn(&Type) -> TokenStream) -> TokenStream {
        match &self.role {
            Role::Slice(item) => quote!(&#lifetime ::upthrust::DeviceSlice<#item>),
            Role::SliceMut(item) => quote!(&#lifetime mut ::upthrust::DeviceSlice<#item>),
            Role::Rows(item) => {
                let values = values(item);
                quote!(&#lifetime ::upthrust::Jagged<#item, #values>)
            }
            Role::Table(record) => quote!(&#lifetime ::upthrust::DeviceTable<#record>),
            Role::TableRows(record) => quote!(&#lifetime ::upthrust::JaggedTable<#record>),
            Role::Segments => quote!(&#lifetime ::upthrust::Offsets),
            Role::Tree(items) => quote!(&#lifetime ::upthrust::FlatTree<#(#items),*>),
            Role::Value => self.declared.to_token_stream(),
        }
    }

    /// The declared type with the lifetime `'job`, if it has a lifetime.
    pub fn with_lifetime(&self) -> Option<Type> {
        let mut path = path_of(&self.declared)?.clone();
        path.segments.last_mut()?.arguments = PathArguments::AngleBracketed(match &self.role {
            Role::Slice(item) | Role::SliceMut(item) | Role::Rows(item) => syn::parse_quote!(<'job, #item>),
            Role::Table(record) | Role::TableRows(record) => syn::parse_quote!(<'job, #record>),
            Role::Segments => syn::parse_quote!(<'job>),
            Role::Tree(items) => syn::parse_quote!(<'job, #(#items),*>),
            Role::Value => return None,
        });
        Some(syn::parse_quote!(#path))
    }

    fn parse((index, input): (usize, &FnArg)) -> Result<Self> {
        let FnArg::Typed(input) = input else {
            return Err(Error::new_spanned(input, "a pipeline is a free function"));
        };
        if matches!(*input.ty, Type::Reference(_) | Type::ImplTrait(_)) {
            let advice =
                "a pipeline takes `Slice<T>`, `SliceMut<T>`, `Rows<T>`, `Segments`, `Tree<P, K>` and plain values";
            return Err(Error::new_spanned(&input.ty, advice));
        }
        let name = name_of(&input.pat, index);
        Ok(Self { name, declared: (*input.ty).clone(), role: Role::of(&input.ty).unwrap_or(Role::Value) })
    }
}

pub fn name_of(parameter: &Pat, index: usize) -> Ident {
    match parameter {
        Pat::Ident(pattern) => pattern.ident.clone(),
        _ => quote::format_ident!("argument_{index}"),
    }
}

fn path_of(declared: &Type) -> Option<&syn::Path> {
    match declared {
        Type::Group(group) => path_of(&group.elem),
        Type::Path(path) => Some(&path.path),
        _ => None,
    }
}

/// The name of a type, without its path, and its type arguments.
pub fn outline(declared: &Type) -> Option<(String, Vec<Type>)> {
    let last = path_of(declared)?.segments.last()?;
    let mut items = Vec::new();
    if let PathArguments::AngleBracketed(arguments) = &last.arguments {
        items.extend(arguments.args.iter().filter_map(|argument| match argument {
            GenericArgument::Type(item) => Some(item.clone()),
            _ => None,
        }));
    }
    Some((last.ident.to_string(), items))
}

impl Role {
    fn of(declared: &Type) -> Option<Self> {
        let (name, items) = outline(declared)?;
        let item = || items.last().cloned();
        match name.as_str() {
            "Slice" => item().map(Self::Slice),
            "SliceMut" => item().map(Self::SliceMut),
            "Rows" => item().map(Self::Rows),
            "Table" => item().map(Self::Table),
            "TableRows" => item().map(Self::TableRows),
            "Segments" => Some(Self::Segments),
            "Tree" if items.len() == 2 => Some(Self::Tree(items)),
            _ => None,
        }
    }
}
