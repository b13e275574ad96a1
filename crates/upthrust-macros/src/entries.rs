//! Writes the entry points that the GPU has for one instance of a pipeline.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Ident, Type};

use crate::emit::{names, pack, place, plan, type_parameters};
use crate::pipeline::Pipeline;

/// The most kernels that a pipeline can have. The device crate refuses a plan with more.
const MAX_KERNELS: u32 = 32;

/// A table with an entry for each of the plan's kernels, by which the builder finds and names them, and one more entry
/// that is never run but holds the census of the plan's types.
pub fn entries(pipeline: &Pipeline, key: &str, types: &[Type]) -> TokenStream {
    let (plan, names, generics) = (plan(pipeline), names(pipeline), type_parameters(pipeline));
    let pattern = pack(names.iter().map(|name| quote!(#name)));
    let packed = pipeline.parameters.iter().rfold(quote!(()), |tail, parameter| {
        // The plan has one lifetime for all, and that of a table cannot be shortened to fit.
        let head = parameter.with_lifetime().unwrap_or_else(|| parameter.declared.clone());
        quote!(::upthrust::internal::Pack<#head, #tail>)
    });
    let [launch, arguments] = ["launch", "arguments"].map(|local| Ident::new(local, Span::mixed_site()));
    let [entry, table, census] = ["entry", "entries", "census"].map(|part| format_ident!("{key}_{part}"));
    let body = quote_spanned! {pipeline.plan_type.span()=>
        ::upthrust::internal::run_kernel::<UPTHRUST_KERNEL, _, _>(
            ::upthrust::internal::GpuThread,
            &#launch,
            #[inline(always)]
            || #plan,
        )
    };
    let (numbers, place) = (0..MAX_KERNELS, place());
    quote! {
        #(type #generics = #types;)*
        type UpthrustArguments<'job> = #packed;

        unsafe extern "ptx-kernel" fn #entry<'job, const UPTHRUST_KERNEL: u32>(
            #launch: ::upthrust::internal::Launch,
            #arguments: #packed,
        ) {
            let #pattern = ::upthrust::internal::Arguments::received(#arguments);
            unsafe { #body }
        }

        #[unsafe(no_mangle)]
        static #table: ::upthrust::internal::EntryTable = ::upthrust::internal::EntryTable::new(
            &|#pattern: UpthrustArguments<'static>| unsafe { #plan },
            [#(#entry::<#numbers> as *const ()),*],
        );

        #[unsafe(no_mangle)]
        extern "ptx-kernel" fn #census<'job>() {
            ::upthrust::internal::InPtx.note_place::<{ #place[0] }, { #place[1] }, { #place[2] }>();
            ::upthrust::internal::take_census(&mut ::upthrust::internal::InPtx, |#pattern: #packed| unsafe {
                #plan
            });
        }
    }
}
