//! Writes the struct of columns for `#[derive(Record)]`, and the conversion through which the library works on that.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DataStruct, DeriveInput, Error, Fields, Result};

pub fn derive(input: DeriveInput) -> Result<TokenStream> {
    let DeriveInput { vis, ident: name, generics, data, .. } = &input;
    let fields = match data {
        Data::Struct(DataStruct { fields: Fields::Named(fields), .. }) if !fields.named.is_empty() => &fields.named,
        _ => return Err(Error::new_spanned(name, "a record is a struct with named fields")),
    };
    if !generics.params.is_empty() {
        return Err(Error::new_spanned(generics, "a record cannot be generic"));
    }
    let (table, columns) = (quote!(::upthrust::internal::table), format_ident!("{name}Columns"));
    let (names, types) =
        (Vec::from_iter(fields.iter().map(|field| &field.ident)), fields.iter().map(|field| &field.ty));
    let declarations = fields.iter().map(|syn::Field { vis, ident, ty, .. }| {
        let about = format!("The column of `{}`.", quote!(#ident));
        quote_spanned!(ty.span()=> #[doc = #about] #vis #ident: Columns::Column<#ty>)
    });
    let about = format!("A column for each field of [`{name}`].");
    Ok(quote! {
        #[doc = #about]
        #[repr(C)]
        #vis struct #columns<Columns: #table::Storage> { #(#declarations,)* }

        impl ::core::marker::Copy for #columns<#table::InPipeline<'_>> {}

        impl ::core::clone::Clone for #columns<#table::InPipeline<'_>> {
            #[inline(always)]
            fn clone(&self) -> Self { *self }
        }

        // SAFETY: the struct above is `repr(C)`, and `convert` takes its fields in their order.
        unsafe impl ::upthrust::prelude::Record for #name {
            type Columns<Columns: #table::Storage> = #columns<Columns>;
            type Slices<'a> = #columns<#table::InPipeline<'a>>;
            type Tuple = (#(#types,)*);
            const NOTHING: #columns<#table::Nothing> = #columns { #(#names: (),)* };

            #[inline(always)]
            fn convert<How: #table::Convert<Self>>(
                columns: &#columns<How::From>,
                how: &mut How,
            ) -> ::core::result::Result<#columns<How::To>, How::Error> {
                ::core::result::Result::Ok(#columns { #(#names: how.column(&columns.#names, |row| row.#names)?,)* })
            }

            #[inline(always)]
            fn from_fields(fields: #columns<#table::OneRow>) -> Self { Self { #(#names: fields.#names,)* } }

            #[inline(always)]
            fn into_tuple(self) -> Self::Tuple { (#(self.#names,)*) }

            #[inline(always)]
            fn into_slices(columns: Self::Slices<'_>) -> Self::Slices<'_> { columns }

            #[inline(always)]
            fn as_columns<'a, 'b>(slices: &'b Self::Slices<'a>) -> &'b Self::Columns<#table::InPipeline<'a>> { slices }
        }
    })
}
