//! Turns the function under `#[kernel]` into a pipeline, whose plan calls that function in each thread.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Error, FnArg, Ident, ItemFn, PatType, Result, ReturnType, Type, parse_quote};

use crate::emit;
use crate::pipeline::{Kind, Pipeline, name_of, outline};

const PARAMETERS: &str = "a kernel takes `Slice<T>`, `Rows<T>`, `Segments`, `Tree<P, K>` and plain values, \
                          and writes to `Global<T>`, `Atomics<T>` and `Shared<T, LEN>`";

pub fn expand(attribute: TokenStream, source: TokenStream) -> Result<TokenStream> {
    let function: ItemFn = syn::parse2(source.clone())?;
    let pipeline = emit::all(&Pipeline::new(Kind::Kernel, attribute, as_pipeline(&function)?)?, &source);
    let (name, mut body) = (&function.sig.ident, function.clone());
    body.sig.ident = Ident::new("body", name.span());
    body.attrs.retain(|attribute| !attribute.path().is_ident("doc"));
    Ok(quote! {
        #pipeline

        impl #name {
            #[inline(always)]
            #[allow(missing_docs, clippy::missing_safety_doc, clippy::too_many_arguments)]
            #body
        }
    })
}

fn as_pipeline(kernel: &ItemFn) -> Result<ItemFn> {
    if let ReturnType::Type(_, returned) = &kernel.sig.output {
        return Err(Error::new_spanned(returned, "a kernel returns nothing: it writes to a `Global` or `Atomics`"));
    }
    let (block, block_type) = (Ident::new("block", Span::mixed_site()), block_type(kernel)?);
    let custom = quote!(::upthrust::custom::internal);
    let (mut inputs, mut arguments, mut shared_bytes) = (Vec::new(), Vec::new(), quote!(0));
    let mut elements = quote!(());
    for (index, input) in kernel.sig.inputs.iter().enumerate().skip(1) {
        let FnArg::Typed(PatType { pat, ty: declared, .. }) = input else {
            return Err(Error::new_spanned(input, "a kernel is a free function"));
        };
        let name = name_of(pat, index);
        let (type_name, items) = outline(declared).unwrap_or_default();
        match (type_name.as_str(), items.last()) {
            ("Shared", Some(_)) => {
                let element = &items[0];
                elements = quote!((#element, #elements));
                arguments.push(quote!(<#declared as #custom::SharedArray>::at(#block, #shared_bytes)));
                shared_bytes.extend(quote!(+ <#declared as #custom::SharedArray>::BYTES));
            }
            ("Global" | "Atomics", Some(item)) => {
                let convert = Ident::new(&type_name.to_lowercase(), declared.span());
                inputs.push(quote!(#name: ::upthrust::prelude::SliceMut<#item>));
                arguments.push(quote!(#custom::#convert(&#name)));
            }
            _ if type_name == "SliceMut" || matches!(**declared, Type::Reference(_) | Type::ImplTrait(_)) => {
                return Err(Error::new_spanned(declared, PARAMETERS));
            }
            _ => {
                inputs.push(quote!(#name: #declared));
                arguments.push(quote!(#name));
            }
        }
    }

    let name = &kernel.sig.ident;
    let generics = kernel.sig.generics.type_params().map(|parameter| &parameter.ident);
    let fits = quote_spanned! {name.span()=>
        ::core::assert!(#shared_bytes <= #custom::MOST_SHARED_BYTES, "a kernel's shared arrays may take 48 KiB in all")
    };
    let mut pipeline = kernel.clone();
    pipeline.sig.inputs = parse_quote!(#(#inputs),*);
    pipeline.sig.output = parse_quote!(-> impl ::upthrust::prelude::Store);
    pipeline.block = parse_quote!({
        const { #fits };
        #custom::plan(
            ::core::marker::PhantomData::<fn() -> #elements>,
            #shared_bytes,
            #[inline(always)]
            #[allow(unused_unsafe)]
            move |#block: #block_type| unsafe { #name::body::<#(#generics),*>(#block, #(#arguments),*) },
        )
    });
    Ok(pipeline)
}

fn block_type(kernel: &ItemFn) -> Result<&Type> {
    match kernel.sig.inputs.first() {
        Some(FnArg::Typed(first)) if outline(&first.ty).is_some_and(|(name, _)| name == "Block") => Ok(&first.ty),
        _ => Err(Error::new_spanned(&kernel.sig, "a kernel's first parameter is its block, as in `block: Block<256>`")),
    }
}
