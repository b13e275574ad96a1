//! Writes the entry points that the GPU has for one instance of a pipeline.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Ident, Type};

use crate::emit::{names, pack, place, plan, type_parameters};
use crate::pipeline::{Kind, Pipeline};

/// The most kernels that a pipeline can have. The device crate refuses a plan with more.
const MAX_KERNELS: u32 = 32;

/// One entry for each number that a kernel can have, and one that is never run but holds the census of its types.
/// The builder drops those for which the plan has no use.
pub fn entries(pipeline: &Pipeline, key: &str, types: &[Type]) -> TokenStream {
    let (plan, names, generics) = (plan(pipeline), names(pipeline), type_parameters(pipeline));
    let pattern = pack(names.iter().map(|name| quote!(#name)));
    let packed = pipeline.parameters.iter().rfold(quote!(()), |tail, parameter| {
        // The plan has one lifetime for all, and that of a table cannot be shortened to fit.
        let head = parameter.with_lifetime().unwrap_or_else(|| parameter.declared.clone());
        quote!(::upthrust::internal::Pack<#head, #tail>)
    });
    let launch = Ident::new("launch", Span::mixed_site());
    let kernels = match pipeline.kind {
        Kind::Pipeline => MAX_KERNELS,
        Kind::Kernel => 1,
    };
    let (run, arguments) = (format_ident!("{key}_run"), Ident::new("arguments", Span::mixed_site()));
    let body = quote_spanned! {pipeline.plan_type.span()=>
        ::upthrust::internal::run_kernel::<UPTHRUST_KERNEL, _, _>(
            ::upthrust::internal::GpuThread,
            #launch,
            #[inline(always)]
            || #plan,
        )
    };
    let entries = (0..kernels).map(|number| {
        let entry = format_ident!("{key}_{number}");
        quote! {
            #[unsafe(no_mangle)]
            unsafe extern "ptx-kernel" fn #entry<'job>(#launch: ::upthrust::internal::Launch, #arguments: #packed) {
                unsafe { #run::<#number>(&#launch, #arguments) }
            }
        }
    });
    let (census, place) = (format_ident!("{key}_census"), place());
    quote! {
        #(type #generics = #types;)*

        #[inline(always)]
        unsafe fn #run<'job, const UPTHRUST_KERNEL: u32>(#launch: &::upthrust::internal::Launch, #arguments: #packed) {
            let #pattern = ::upthrust::internal::Arguments::received(#arguments);
            unsafe { #body }
        }

        #(#entries)*

        #[unsafe(no_mangle)]
        extern "ptx-kernel" fn #census<'job>() {
            ::upthrust::internal::InPtx.note_place::<{ #place[0] }, { #place[1] }, { #place[2] }>();
            ::upthrust::internal::take_census(&mut ::upthrust::internal::InPtx, |#pattern: #packed| unsafe {
                #plan
            });
        }
    }
}
