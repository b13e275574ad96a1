//! Writes the entry points that the GPU has for one instance of a pipeline.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Ident, Type};

use crate::emit::{names, pack, place, plan, type_parameters};
use crate::pipeline::{Kind, Pipeline};

/// One entry for each pass, and one that is never run but holds the census of its types. The builder drops those for
/// which the plan has no use.
pub fn entries(pipeline: &Pipeline, key: &str, types: &[Type]) -> TokenStream {
    let (plan, names, generics) = (plan(pipeline), names(pipeline), type_parameters(pipeline));
    let pattern = pack(names.iter().map(|name| quote!(#name)));
    let packed = pipeline.parameters.iter().rfold(quote!(()), |tail, parameter| {
        let head = &parameter.declared;
        quote!(::upthrust::internal::Pack<#head, #tail>)
    });
    let launch = Ident::new("launch", Span::mixed_site());
    let passes: &[&str] = match pipeline.kind {
        Kind::Pipeline => &["Sizes", "Claims", "Main", "Splits", "Round", "Rows"],
        Kind::Kernel => &["Main"],
    };
    let entries = passes.iter().map(|pass| {
        let (entry, pass) = (format_ident!("{key}_{}", pass.to_lowercase()), format_ident!("{pass}"));
        let run = quote_spanned! {pipeline.plan_type.span()=>
            ::upthrust::internal::run_pass::<{ ::upthrust::internal::Pass::#pass as u8 }, _, _>(
                &mut ::upthrust::internal::Gpu, ::upthrust::internal::Pass::#pass, &#launch,
                #plan)
        };
        quote! {
            #[unsafe(no_mangle)]
            unsafe extern "ptx-kernel" fn #entry(#launch: ::upthrust::internal::Launch, #pattern: #packed) {
                unsafe { #run }
            }
        }
    });
    let (census, place) = (format_ident!("{key}_census"), place());
    quote! {
        #(type #generics = #types;)*
        #(#entries)*

        #[unsafe(no_mangle)]
        extern "ptx-kernel" fn #census() {
            ::upthrust::internal::InPtx.note_place::<{ #place[0] }, { #place[1] }, { #place[2] }>();
            ::upthrust::internal::take_census(&mut ::upthrust::internal::InPtx, |#pattern: #packed| unsafe {
                #plan
            });
        }
    }
}
