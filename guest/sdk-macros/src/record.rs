//! `#[derive(Record)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DataStruct, DeriveInput, Error, Fields, Result, ext::IdentExt};

pub fn derive(input: DeriveInput) -> Result<TokenStream> {
    let fields = match &input.data {
        Data::Struct(DataStruct { fields: Fields::Named(fields), .. }) if !fields.named.is_empty() => &fields.named,
        _ => return Err(Error::new_spanned(&input.ident, "a `Record` is a struct with named fields")),
    };
    let (name, lifetimes) = (&input.ident, input.generics.lifetimes().collect::<Vec<_>>());
    if lifetimes.len() > 1 || lifetimes.len() < input.generics.params.len() {
        return Err(Error::new_spanned(&input.generics, "a `Record` can have one lifetime, and no other generics"));
    }
    let generics = &input.generics;
    let batch = lifetimes.first().map_or(quote!('batch), |lifetime| quote!(#lifetime));
    let names: Vec<_> = fields.iter().flat_map(|field| &field.ident).collect();
    let (labels, types) = (names.iter().map(|name| name.unraw().to_string()), fields.iter().map(|field| &field.ty));
    let places: Vec<_> = (0..names.len()).collect();
    Ok(quote! {
        const _: () = {
            use ::weir_udf::__private as __weir;

            impl #generics ::weir_udf::Typed for #name #generics {
                fn ty() -> __weir::Type {
                    __weir::Type::Struct(::std::vec![#((#labels, <#types as ::weir_udf::Typed>::ty())),*])
                }
            }

            impl<#batch> ::weir_udf::Argument<#batch> for #name #generics {
                fn read(column: &__weir::Column<#batch>, row: usize) -> Self {
                    Self { #(#names: __weir::nested(&column.children[#places], row)),* }
                }
            }

            impl #generics ::weir_udf::Output for #name #generics {
                fn write(self, builder: &mut __weir::Builder) {
                    #(::weir_udf::Output::write(self.#names, &mut builder.children[#places]);)*
                    builder.push_nested();
                }
            }
        };
    })
}
