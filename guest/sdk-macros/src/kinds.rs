//! What each attribute registers.

use crate::call::Call;
use heck::ToSnakeCase;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Attribute, Error, Expr, ImplItem, ItemFn, ItemImpl, Lit, Meta, Result, Type, ext::IdentExt};

fn register(
    name: String,
    attributes: &[Attribute],
    parameters: &[TokenStream],
    returns: TokenStream,
    body: TokenStream,
) -> TokenStream {
    let line = |attribute: &Attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("doc") => match &pair.value {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => Some(text.value().trim().to_owned()),
            _ => None,
        },
        _ => None,
    };
    let about = attributes.iter().filter_map(line).take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ");
    quote! {
        const _: () = {
            use ::weir_udf::__private as __weir;
            __weir::submit!(__weir::Function {
                name: #name,
                about: #about,
                parameters: || ::std::vec![#(#parameters),*],
                returns: || #returns,
                body: __weir::Body::#body,
            });
        };
    }
}

fn giving_something(call: Call) -> Result<Call> {
    if call.gives_nothing() {
        Err(Error::new(call.result_span(), "this must give a result: add `-> Type`"))
    } else {
        Ok(call)
    }
}

pub fn scalar(function: &ItemFn) -> Result<TokenStream> {
    let (name, call) = (&function.sig.ident, giving_something(Call::new(&function.sig, |at| at)?)?);
    let Call { setup, arguments, .. } = &call;
    let outcome = call.outcome(quote!(#name(#(#arguments),*)));
    let run = quote_spanned!(call.result_span()=> __weir::scalar);
    let body = quote!(Scalar(|__arguments, __out| { #setup #run(__arguments.rows, __out, |__row| #outcome) }));
    Ok(register(
        name.unraw().to_string(),
        &function.attrs,
        &call.parameters,
        call.result_type(quote!(result_type), quote!(#name)),
        body,
    ))
}

pub fn rows(function: &ItemFn, kind: TokenStream, type_helper: TokenStream) -> Result<TokenStream> {
    let (name, call) = (&function.sig.ident, giving_something(Call::new(&function.sig, |at| at)?)?);
    let Call { setup, arguments, .. } = &call;
    let outcome = call.outcome(quote!(#name(#(#arguments),*)));
    let run = quote_spanned!(call.result_span()=> __weir::table);
    let body = quote!(#kind(|__arguments| { #setup ::std::result::Result::Ok(#run(__arguments.rows, move |__row| #outcome)) }));
    Ok(register(
        name.unraw().to_string(),
        &function.attrs,
        &call.parameters,
        call.result_type(type_helper, quote!(#name)),
        body,
    ))
}

fn name_of(block: &ItemImpl) -> Result<String> {
    let last = if let Type::Path(path) = &*block.self_ty { path.path.segments.last() } else { None };
    let plain = last.filter(|last| last.arguments.is_none() && block.trait_.is_none());
    let name = plain
        .ok_or_else(|| Error::new_spanned(&block.self_ty, "write a plain `impl Name`, with no trait or generics"))?;
    Ok(name.ident.to_string().to_snake_case())
}

/// The method that `usage` shows. It must take `self` if that does, and a number of arguments in `count`.
fn method(
    block: &ItemImpl,
    usage: &str,
    count: std::ops::RangeInclusive<usize>,
    place: impl Fn(usize) -> usize,
) -> Result<Call> {
    let name = usage.split('(').next().unwrap_or_default();
    let found = block.items.iter().find_map(|item| {
        if let ImplItem::Fn(method) = item { Some(&method.sig).filter(|sig| sig.ident == name) } else { None }
    });
    let signature =
        found.ok_or_else(|| Error::new_spanned(&block.self_ty, format!("this needs a method `fn {usage}`")))?;
    let call = Call::new(signature, place)?;
    let fits = signature.receiver().is_some() == usage.contains("self") && count.contains(&call.arguments.len());
    if fits { Ok(call) } else { Err(Error::new_spanned(signature, format!("write this as `fn {usage}`"))) }
}

pub fn aggregate(block: &ItemImpl) -> Result<TokenStream> {
    let (name, state) = (name_of(block)?, &block.self_ty);
    let add = method(block, "add(&mut self, value: Type)", 0..=usize::MAX, |at| at)?;
    let merge = method(block, "merge(&mut self, other: Self)", 1..=1, |at| at)?;
    let finish = giving_something(method(block, "finish(self) -> Type", 0..=0, |at| at)?)?;
    let Call { setup, arguments, .. } = &add;
    let added = add.outcome(quote!(#state::add(__state, #(#arguments),*)));
    let merged =
        merge.outcome(quote!(#state::merge(__state, __weir::nested::<#state>(&__arguments.columns[0], __row))));
    let finished = finish.outcome(quote!(#state::finish(__state)));
    let body = quote!(Aggregate(__weir::Aggregate {
        state: <#state as ::weir_udf::Typed>::ty,
        update: |__arguments| { #setup __weir::each_group::<#state>(&__arguments, |__state, __row| #added) },
        merge: |__arguments| __weir::each_group::<#state>(&__arguments, |__state, __row| #merged),
        take: |__arguments, __results, __out| __weir::take::<#state, _>(&__arguments, __results, __out, |__state| #finished),
    }));
    Ok(register(
        name,
        &block.attrs,
        &add.parameters,
        finish.result_type(quote!(result_type), quote!(#state::finish)),
        body,
    ))
}

pub fn reducer(block: &ItemImpl) -> Result<TokenStream> {
    let (name, state) = (name_of(block)?, &block.self_ty);
    // The columns are the key, the value, and then the constants that `start` takes after the key.
    let start = method(block, "start(key: Type) -> Self", 1..=usize::MAX, |at| at + usize::from(at > 0))?;
    let add = method(block, "add(&mut self, value: Type)", 1..=1, |_| 1)?;
    let finish = giving_something(method(block, "finish(self) -> impl IntoIterator<Item = Row>", 0..=0, |at| at)?)?;
    let (Call { setup: start_setup, arguments: keys, .. }, Call { setup: add_setup, arguments: values, .. }) =
        (&start, &add);
    let started = start.outcome(quote!(#state::start(#(#keys),*)));
    let mut added = add.outcome(quote!(#state::add(__state, #(#values),*)));
    if add.gives_nothing() {
        added = quote!(#added.map(|()| ::std::option::Option::None));
    }
    let finished = finish.outcome(quote!(#state::finish(__state)));
    let body = quote!(Reducer(|__arguments| {
        #start_setup #add_setup
        ::std::result::Result::Ok(__weir::reducer(&__arguments, move |__row| #started, move |__state: &mut #state, __row| #added, |__state| #finished))
    }));
    let parameters = [&start.parameters[..1], &add.parameters, &start.parameters[1..]].concat();
    Ok(register(name, &block.attrs, &parameters, finish.result_type(quote!(row_type), quote!(#state::finish)), body))
}

#[cfg(test)]
mod tests {
    use super::*;
    use syn::parse_quote;

    #[track_caller]
    fn assert_refused(expansion: Result<TokenStream>, phrase: &str) {
        let message = expansion.unwrap_err().to_string();
        assert!(message.contains(phrase), "{message}");
    }

    #[test]
    fn a_function_that_ql_cannot_call_is_told_why() {
        assert_refused(scalar(&parse_quote! { fn f<T>(x: T) -> T {} }), "cannot be generic");
        assert_refused(scalar(&parse_quote! { fn f(x: impl Display) -> i64 {} }), "cannot be generic");
        assert_refused(scalar(&parse_quote! { async fn f() -> i64 {} }), "cannot be `async`");
        assert_refused(scalar(&parse_quote! { fn f() -> Result<(), String> {} }), "must give a result");
        assert_refused(scalar(&parse_quote! { fn f(#[prepared] x: Rules) -> i64 {} }), "take it by reference");
    }

    #[test]
    fn a_missing_or_misshapen_method_is_spelled_out() {
        let unmergeable = parse_quote! { impl Sum { fn add(&mut self, x: i64) {} } };
        assert_refused(aggregate(&unmergeable), "needs a method `fn merge(&mut self, other: Self)`");
        let keyless = parse_quote! { impl Sum { fn start() -> Self {} } };
        assert_refused(reducer(&keyless), "write this as `fn start(key: Type) -> Self`");
    }
}
