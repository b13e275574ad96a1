//! Writes a pipeline's three parts: its body, the GPU's entry points and the host's launcher.

use std::path::Path;

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{FnArg, Ident, parse_quote};

use crate::entries::entries;
use crate::pipeline::{Kind, Pipeline, Role};

pub fn all(pipeline: &Pipeline) -> TokenStream {
    let (body, launcher) = (body(pipeline), launcher(pipeline));
    // Of a dependency, the GPU's build takes only the bodies.
    let has_entries = std::env::var_os("CARGO_PRIMARY_PACKAGE").is_some();
    let instances = pipeline.instances.iter().enumerate().map(|(number, types)| {
        let key = pipeline.key(number);
        let entries = has_entries.then(|| entries(pipeline, &key, types));
        let kernels = kernels(pipeline, number, &key);
        quote! {
            #[cfg(target_arch = "nvptx64")]
            const _: () = { #entries };
            #[cfg(not(target_arch = "nvptx64"))]
            #kernels
        }
    });
    let same_cfgs = same_cfgs();
    quote!(#body #launcher #(#instances)* #same_cfgs)
}

/// Fails the host's compilation if it has a `cfg` that the module tests and that the GPU's compilation lacked. A
/// builder cannot see what its own build script tells cargo.
fn same_cfgs() -> TokenStream {
    let unset = std::env::var("UPTHRUST_UNSET_CFGS").unwrap_or_default();
    let refusal = |cfg: &str| {
        let message = format!(
            "`cfg({cfg})` holds for the host but not for the GPU: in build.rs, set it by `upthrust_build::Pipelines::cfg`"
        );
        let cfg: TokenStream = cfg.parse().ok()?;
        Some(quote!(#[cfg(#cfg)] ::core::compile_error!(#message);))
    };
    let refusals = unset.split_terminator(',').filter_map(refusal);
    quote!(#[allow(unexpected_cfgs)] const _: () = { #(#refusals)* };)
}

/// `name::plan`. Types and functions have separate namespaces, so the type can share the launcher's name.
fn body(pipeline: &Pipeline) -> TokenStream {
    let mut plan = pipeline.function.clone();
    let (name, visibility) = (&pipeline.function.sig.ident, &pipeline.function.vis);
    plan.sig.ident = Ident::new("plan", name.span());
    // One lifetime for all lets a body treat two slices as the same type.
    if pipeline.borrows() {
        plan.sig.generics.params.insert(0, parse_quote!('job));
    }
    for (input, parameter) in plan.sig.inputs.iter_mut().zip(&pipeline.parameters) {
        if let (FnArg::Typed(input), Some(borrowed)) = (input, parameter.with_lifetime()) {
            *input.ty = borrowed;
        }
    }
    plan.attrs.retain(|attribute| !attribute.path().is_ident("doc"));
    quote! {
        #[doc(hidden)]
        #[allow(non_camel_case_types)]
        #visibility enum #name {}

        impl #name {
            #[inline(always)]
            #[allow(missing_docs, clippy::missing_safety_doc, clippy::needless_lifetimes)]
            #plan
        }
    }
}

pub fn pack(parts: impl DoubleEndedIterator<Item = TokenStream>) -> TokenStream {
    parts.rfold(quote!(()), |tail, head| quote!(::upthrust::internal::Pack(#head, #tail)))
}

pub fn names(pipeline: &Pipeline) -> Vec<&Ident> {
    pipeline.parameters.iter().map(|parameter| &parameter.name).collect()
}

pub fn type_parameters(pipeline: &Pipeline) -> Vec<&Ident> {
    pipeline.function.sig.generics.type_params().map(|parameter| &parameter.ident).collect()
}

/// Where the pipeline is defined, as a constant.
pub fn place() -> TokenStream {
    quote!(::upthrust::internal::place_of_definition(::core::file!(), ::core::line!(), ::core::column!()))
}

/// Embeds whichever of an instance's PTX and machine code the build script has made.
fn kernels(pipeline: &Pipeline, instance: usize, key: &str) -> TokenStream {
    let (name, types) = (&pipeline.function.sig.ident, &pipeline.instances[instance]);
    let built = |extension: &str| {
        let file = format!("{}/{key}.{extension}", std::env::var("UPTHRUST_PTX_DIR").ok()?);
        Path::new(&file).exists().then_some(file)
    };
    let embed = |extension: &str, include: TokenStream| match built(extension) {
        Some(file) => quote!(::core::option::Option::Some(::core::#include!(#file))),
        None => quote!(::core::option::Option::None),
    };
    let (ptx, machine_code) = (embed("ptx", quote!(include_str)), embed("fatbin", quote!(include_bytes)));
    let (can_panic, text_hash, place) = (built("panics").is_some(), pipeline.text_hash(instance), place());
    quote! {
        unsafe impl ::upthrust::internal::BuiltFor<(#(#types,)*)> for #name {
            const KERNELS: ::upthrust::internal::Kernels = ::upthrust::internal::Kernels {
                pipeline: ::core::stringify!(#name),
                key: #key,
                text_hash: #text_hash,
                place: #place,
                ptx: #ptx,
                machine_code: #machine_code,
                can_panic: #can_panic,
            };
        }
    }
}

fn launcher(pipeline: &Pipeline) -> TokenStream {
    let Pipeline { function, parameters, plan_type, .. } = pipeline;
    let (attributes, visibility, safety, name) =
        (&function.attrs, &function.vis, &function.sig.safety, &function.sig.ident);
    let (names, generics, declared_generics) =
        (names(pipeline), type_parameters(pipeline), &function.sig.generics.params);
    let bounds = function.sig.generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let [bindings, device] = ["bindings", "device"].map(|local| Ident::new(local, Span::mixed_site()));

    let host_types = parameters.iter().map(|parameter| match (&parameter.role, &parameter.declared) {
        (Role::Slice(item), _) => quote!(&'job ::upthrust::DeviceSlice<#item>),
        (Role::SliceMut(item), _) => quote!(&'job mut ::upthrust::DeviceSlice<#item>),
        (Role::Rows(item), _) => quote!(&'job ::upthrust::Jagged<#item, impl ::upthrust::Values<#item>>),
        (Role::Segments, _) => quote!(&'job ::upthrust::Offsets),
        (Role::Tree(items), _) => quote!(&'job ::upthrust::FlatTree<#(#items),*>),
        (Role::Value, declared) => quote!(#declared),
    });
    let bound = pack(parameters.iter().map(|parameter| {
        let method = match parameter.role {
            Role::Slice(_) => "slice",
            Role::SliceMut(_) => "slice_mut",
            Role::Rows(_) => "rows",
            Role::Segments => "segments",
            Role::Tree(_) => "tree",
            Role::Value => "value",
        };
        let (method, name, declared) =
            (Ident::new(method, parameter.declared.span()), &parameter.name, &parameter.declared);
        let turbofish = matches!(parameter.role, Role::Value).then(|| quote!(::<#declared>));
        quote!(#bindings.#method #turbofish(#name))
    }));
    let (device_parameter, new_bindings) = match pipeline.borrows() {
        false => (quote!(#device: &'job ::upthrust::Device,), quote!(::upthrust::internal::Bindings::on(#device))),
        true => (quote!(), quote!(::upthrust::internal::Bindings::default())),
    };
    let pattern = pack(names.iter().map(|name| quote!(#name)));
    let new_job = quote_spanned!(plan_type.span()=> ::upthrust::internal::new_job);
    let (job_type, new_job) = match pipeline.kind {
        Kind::Pipeline => (quote!(::upthrust::Job<'job, #plan_type>), new_job),
        Kind::Kernel => (quote!(::upthrust::KernelJob<'job>), quote!(::upthrust::internal::new_kernel_job)),
    };
    quote! {
        #[cfg(not(target_arch = "nvptx64"))]
        #(#attributes)*
        #[allow(clippy::too_many_arguments)]
        #visibility #safety fn #name<'job, #declared_generics>(
            #device_parameter #(#names: #host_types),*
        ) -> #job_type
        where
            #name: ::upthrust::internal::BuiltFor<(#(#generics,)*)>,
            #(#bounds,)*
        {
            let mut #bindings = #new_bindings;
            unsafe {
                #new_job(
                    #bound,
                    #bindings,
                    |#pattern| #name::plan::<#(#generics),*>(#(#names),*),
                    <#name as ::upthrust::internal::BuiltFor<(#(#generics,)*)>>::KERNELS,
                )
            }
        }
    }
}
