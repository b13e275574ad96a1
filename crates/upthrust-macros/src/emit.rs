//! Writes a pipeline's three parts: its body, the GPU's entry points and the host's launcher.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{FnArg, Ident, parse_quote};

use crate::entries::entries;
use crate::listing::{Listed, built, listed};
use crate::pipeline::{Instance, Kind, Pipeline, Role};

pub fn all(pipeline: &Pipeline, source: &TokenStream) -> TokenStream {
    let (body, launcher) = (body(pipeline), launcher(pipeline, source));
    let (name, entry_points, same_cfgs) = (&pipeline.function.sig.ident, entry_points(pipeline, pipeline), same_cfgs());
    let mut built_for = TokenStream::new();
    for listed in listed(name.span()) {
        for (number, Instance { types, conditions }) in pipeline.instances.iter().enumerate() {
            let (condition, label) = (&listed.condition, quote!(::core::stringify!(#name)));
            let kernels = kernels(pipeline, label, number, &listed);
            built_for.extend(quote! {
                #[cfg(all(#condition, not(target_arch = "nvptx64")))]
                #(#conditions)*
                unsafe impl ::upthrust::internal::BuiltFor<(#(#types,)*)> for #name {
                    const KERNELS: ::upthrust::internal::Kernels = #kernels;
                }
            });
        }
    }
    quote!(#body #launcher #entry_points #built_for #same_cfgs)
}

/// The GPU's entries, if the builder wants them of this compilation. They are named after the pipeline `as_written`.
pub fn entry_points(pipeline: &Pipeline, as_written: &Pipeline) -> TokenStream {
    let mut all = TokenStream::new();
    for listed in listed(pipeline.function.sig.ident.span()).into_iter().filter(Listed::is_wanted) {
        for (number, Instance { types, conditions }) in pipeline.instances.iter().enumerate() {
            let entries = entries(pipeline, &as_written.key(number, listed.tag.as_deref()), types);
            all.extend(quote!(#(#conditions)* const _: () = { #entries };));
        }
    }
    all
}

/// The expression by which an entry builds the plan from its arguments.
pub fn plan(pipeline: &Pipeline) -> TokenStream {
    let (name, names, generics) = (&pipeline.function.sig.ident, names(pipeline), type_parameters(pipeline));
    let call = quote!(#name::plan::<#(#generics),*>(#(#names),*));
    if pipeline.is_unnamed { quote!(::upthrust::internal::Unnamed::into_plan(#call)) } else { call }
}

/// Statements that tell the user why a site has no GPU code: an error if it did not compile, and a warning under `cuda`
/// if no build script tried.
pub fn checks(pipeline: &Pipeline, source: &TokenStream) -> TokenStream {
    let (start, is_for_docs_rs) = (pipeline.function.sig.ident.span(), std::env::var_os("DOCS_RS").is_some());
    let check = |listed: Listed| {
        let (condition, warning) = (&listed.condition, quote_spanned!(start=> ::upthrust::internal::NO_GPU_CODE));
        let is_built = |instance| built(&pipeline.key(instance, listed.tag.as_deref()), "ptx").is_some();
        let is_due = |&instance: &usize| pipeline.instances[instance].conditions.is_empty();
        // The builder skips the GPU's code for documentation, so there its lack is no cause for a warning.
        let is_missing = !(0..pipeline.instances.len()).filter(is_due).all(is_built) && !is_for_docs_rs;
        listed.failure(source.clone(), start).or(is_missing.then(|| quote!(#[cfg(#condition)] let () = #warning;)))
    };
    listed(start).into_iter().filter_map(check).collect()
}

/// Fails the host's compilation if it has a `cfg` that the module tests and that the GPU's compilation lacked. A
/// builder cannot see what its own build script tells cargo.
pub fn same_cfgs() -> TokenStream {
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
pub fn body(pipeline: &Pipeline) -> TokenStream {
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

/// An instance's `Kernels`, with whichever of its PTX and machine code the build script has made.
pub fn kernels(pipeline: &Pipeline, label: TokenStream, instance: usize, listed: &Listed) -> TokenStream {
    let key = pipeline.key(instance, listed.tag.as_deref());
    let embed = |extension: &str, include: TokenStream| match built(&key, extension) {
        Some(file) => {
            let file = file.to_string_lossy();
            quote!(::core::option::Option::Some(::core::#include!(#file)))
        }
        None => quote!(::core::option::Option::None),
    };
    let (ptx, machine_code) = (embed("ptx", quote!(include_str)), embed("fatbin", quote!(include_bytes)));
    let (can_panic, text_hash) = (built(&key, "panics").is_some(), pipeline.text_hash(instance));
    // A tag tells the site from all others, wherever it has moved since it was compiled.
    let place = if listed.tag.is_some() { quote!([0; 3]) } else { place() };
    quote! {
        ::upthrust::internal::Kernels {
            pipeline: #label,
            key: #key,
            text_hash: #text_hash,
            place: #place,
            ptx: #ptx,
            machine_code: #machine_code,
            can_panic: #can_panic,
        }
    }
}

/// The pipeline's packed arguments, which `bindings` makes from the host's variables of these names.
pub fn bound(pipeline: &Pipeline, bindings: &Ident, names: &[&Ident]) -> TokenStream {
    pack(pipeline.parameters.iter().zip(names).map(|(parameter, name)| {
        let method = match parameter.role {
            Role::Slice(_) => "slice",
            Role::SliceMut(_) => "slice_mut",
            Role::Rows(_) => "rows",
            Role::Table(_) => "table",
            Role::TableRows(_) => "table_rows",
            Role::Segments => "segments",
            Role::Tree(_) => "tree",
            Role::Value => "value",
        };
        let (method, declared) = (Ident::new(method, parameter.declared.span()), &parameter.declared);
        let turbofish = matches!(parameter.role, Role::Value).then(|| quote!(::<#declared>));
        quote!(#bindings.#method #turbofish(#name))
    }))
}

fn launcher(pipeline: &Pipeline, source: &TokenStream) -> TokenStream {
    let Pipeline { function, parameters, plan_type, .. } = pipeline;
    let (attributes, visibility, safety, name) =
        (&function.attrs, &function.vis, &function.sig.safety, &function.sig.ident);
    let (names, generics, declared_generics) =
        (names(pipeline), type_parameters(pipeline), &function.sig.generics.params);
    let bounds = function.sig.generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let [bindings, device] = ["bindings", "device"].map(|local| Ident::new(local, Span::mixed_site()));

    let host_types = parameters
        .iter()
        .map(|parameter| parameter.host_type(quote!('job), |item| quote!(impl ::upthrust::Values<#item>)));
    let (bound, checks) = (bound(pipeline, &bindings, &names), checks(pipeline, source));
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
            #checks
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
