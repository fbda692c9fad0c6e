//! The attributes of `weir-udf`. Each leaves its item callable as plain Rust, and registers it for weir.

mod call;
mod kinds;
mod record;

use proc_macro::TokenStream;
use quote::{ToTokens, quote};
use syn::{Error, Item, ItemFn, ItemImpl, visit_mut::VisitMut};

/// A value for each row: `fn charge(up: i64, down: i64) -> i64`.
#[proc_macro_attribute]
pub fn scalar(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(options, item, |item| kinds::scalar(function(item)?))
}

/// Any number of rows for each row, for `lateral view`: `fn tokens(text: &str) -> impl Iterator<Item = &str>`.
#[proc_macro_attribute]
pub fn table(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(options, item, |item| kinds::rows(function(item)?, quote!(Table), quote!(row_type)))
}

/// Any number of `(key, value)` pairs for each row, for `MapReduce`.
#[proc_macro_attribute]
pub fn mapper(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(options, item, |item| kinds::rows(function(item)?, quote!(Mapper), quote!(pair_type)))
}

/// A value for each group. It goes on the `impl` of a `Default + Record` state, with `add(&mut self, …)`,
/// `merge(&mut self, other: Self)` and `finish(self)`. QL calls it by the type's name in snake case.
#[proc_macro_attribute]
pub fn aggregate(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(options, item, |item| kinds::aggregate(implementation(item)?))
}

/// Rows for each key of a `MapReduce`. It goes on an `impl` with `start(key, …) -> Self`, `add(&mut self, value)`, which
/// is given the values in ascending order and may give rows, and `finish(self)`, which gives the last rows.
#[proc_macro_attribute]
pub fn reducer(options: TokenStream, item: TokenStream) -> TokenStream {
    expand(options, item, |item| kinds::reducer(implementation(item)?))
}

/// Makes a struct with named fields a QL `struct`, or the row that a table function or a reducer gives.
#[proc_macro_derive(Record)]
pub fn record(item: TokenStream) -> TokenStream {
    syn::parse(item).and_then(record::derive).unwrap_or_else(Error::into_compile_error).into()
}

fn function(item: &mut Item) -> syn::Result<&mut ItemFn> {
    if let Item::Fn(function) = item {
        Ok(function)
    } else {
        Err(Error::new(proc_macro2::Span::call_site(), "this attribute goes on a `fn`"))
    }
}

fn implementation(item: &mut Item) -> syn::Result<&mut ItemImpl> {
    match item {
        Item::Impl(block) => Ok(block),
        _ => Err(Error::new(
            proc_macro2::Span::call_site(),
            "this attribute goes on the `impl` block of a struct that holds the state",
        )),
    }
}

fn expand(
    options: TokenStream,
    item: TokenStream,
    register: impl FnOnce(&mut Item) -> syn::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    let mut item = syn::parse_macro_input!(item as Item);
    let registration = match options.is_empty() {
        true => register(&mut item),
        false => Err(Error::new_spanned(proc_macro2::TokenStream::from(options), "this attribute takes no options")),
    };
    Tidy.visit_item_mut(&mut item);
    let mut tokens = item.into_token_stream();
    tokens.extend(registration.unwrap_or_else(Error::into_compile_error));
    tokens.into()
}

/// Sends printed lines to weir's log, and removes the attributes that only this crate knows.
struct Tidy;

impl VisitMut for Tidy {
    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        let path = call.path.to_token_stream().to_string().replace(' ', "");
        if matches!(path.trim_start_matches("::").trim_start_matches("std::"), "eprintln" | "println") {
            call.path = syn::parse_quote!(::weir_udf::log);
        }
    }

    fn visit_pat_type_mut(&mut self, parameter: &mut syn::PatType) {
        parameter.attrs.retain(|attribute| !call::is_prepared(attribute));
    }
}
