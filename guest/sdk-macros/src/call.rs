//! The code that calls one of the user's functions with a row's arguments.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::{
    Attribute, Error, FnArg, GenericParam, Lifetime, Pat, ReturnType, Signature, Type, ext::IdentExt, spanned::Spanned,
    visit_mut::VisitMut,
};

const GENERIC: &str = "QL needs to know a function's types, so it cannot be generic";

pub fn is_prepared(attribute: &Attribute) -> bool {
    attribute.path().is_ident("prepared")
}

pub struct Call {
    /// A `Parameter` for each.
    pub parameters: Vec<TokenStream>,
    /// Statements that make each column, or prepared value, a variable.
    pub setup: TokenStream,
    /// The arguments for `row`.
    pub arguments: Vec<TokenStream>,
    signature: Signature,
}

struct ElideLifetimes;

impl VisitMut for ElideLifetimes {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        *lifetime = Lifetime::new("'_", lifetime.span());
    }
}

impl Call {
    /// `place` gives each parameter's place among the function's columns.
    pub fn new(signature: &Signature, place: impl Fn(usize) -> usize) -> syn::Result<Call> {
        if let Some(generic) =
            signature.generics.params.iter().find(|generic| !matches!(generic, GenericParam::Lifetime(_)))
        {
            return Err(Error::new_spanned(generic, GENERIC));
        }
        if let Some(keyword) = signature.asyncness {
            return Err(Error::new_spanned(keyword, "a function has nothing to wait for, so it cannot be `async`"));
        }
        let mut call = Call {
            parameters: Vec::new(),
            setup: TokenStream::new(),
            arguments: Vec::new(),
            signature: signature.clone(),
        };
        let typed = signature
            .inputs
            .iter()
            .filter_map(|input| if let FnArg::Typed(typed) = input { Some(typed) } else { None });
        for (at, input) in typed.enumerate() {
            let (place, mut ty, span) = (place(at), (*input.ty).clone(), input.ty.span());
            let name = if let Pat::Ident(name) = &*input.pat {
                name.ident.unraw().to_string()
            } else {
                format!("argument{}", place + 1)
            };
            let variable = format_ident!("__argument{place}");
            ElideLifetimes.visit_type_mut(&mut ty);
            match (&ty, input.attrs.iter().any(is_prepared)) {
                (Type::ImplTrait(_), _) => return Err(Error::new_spanned(&input.ty, GENERIC)),
                (Type::Reference(reference), true) => {
                    let prepared = &reference.elem;
                    call.parameters.push(quote!(__weir::prepared_parameter(#name)));
                    call.setup.extend(quote!(let #variable = __weir::prepared::<#prepared>(&__arguments, #place)?;));
                    call.arguments.push(quote!(#variable));
                }
                (_, true) => {
                    return Err(Error::new(
                        span,
                        "a `#[prepared]` argument is made once and shared, so take it by reference",
                    ));
                }
                (_, false) => {
                    call.parameters.push(quote_spanned!(span=> __weir::parameter::<#ty>(#name)));
                    call.setup.extend(quote!(let #variable = __arguments.columns[#place].clone();));
                    call.arguments.push(quote!(__weir::read::<#ty>(&#variable, __row)));
                }
            }
        }
        Ok(call)
    }

    /// Whether it gives a `Result`, and whether what it gives, or what is in that, is `()`.
    fn returns(&self) -> (bool, bool) {
        let is_unit = |ty: &Type| matches!(ty, Type::Tuple(tuple) if tuple.elems.is_empty());
        let ReturnType::Type(_, ty) = &self.signature.output else { return (false, true) };
        let last = if let Type::Path(path) = &**ty { path.path.segments.last() } else { None };
        match last.filter(|last| last.ident == "Result").map(|result| &result.arguments) {
            Some(syn::PathArguments::AngleBracketed(inside)) => {
                (true, matches!(inside.args.first(), Some(syn::GenericArgument::Type(ty)) if is_unit(ty)))
            }
            other => (other.is_some(), is_unit(ty)),
        }
    }

    pub fn gives_nothing(&self) -> bool {
        self.returns().1
    }

    /// Where errors about its result should point.
    pub fn result_span(&self) -> proc_macro2::Span {
        if let ReturnType::Type(_, ty) = &self.signature.output { ty.span() } else { self.signature.ident.span() }
    }

    /// The call, as a `Result` with text for its error.
    pub fn outcome(&self, call: TokenStream) -> TokenStream {
        match self.returns().0 {
            true => {
                quote_spanned!(self.result_span()=> #call.map_err(|error| ::std::string::ToString::to_string(&error)))
            }
            false => quote!(::std::result::Result::<_, ::std::string::String>::Ok(#call)),
        }
    }

    /// The QL type of what `callee` gives, as `helper` sees it.
    pub fn result_type(&self, helper: TokenStream, callee: TokenStream) -> TokenStream {
        let arguments = self.signature.inputs.iter().map(|_| quote!(__weir::any()));
        let outcome = self.outcome(quote!(#callee(#(#arguments),*)));
        let helper = syn::Ident::new(&helper.to_string(), self.result_span());
        quote_spanned!(self.result_span()=> __weir::#helper(|| #outcome))
    }
}
