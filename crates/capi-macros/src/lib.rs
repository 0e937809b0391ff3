//! The attribute that exports a function of the C API. `taipan_capi::convert` describes the types that it takes.

use proc_macro::TokenStream;
use quote::{format_ident, quote};
use syn::{FnArg, GenericArgument, Ident, ItemFn, PathArguments, ReturnType, Token, Type, punctuated::Punctuated};

/// Exports a function under its own name, and under any aliases in the parentheses. Rust can still call it as it stands.
#[proc_macro_attribute]
pub fn export(aliases: TokenStream, item: TokenStream) -> TokenStream {
    let aliases = syn::parse_macro_input!(aliases with Punctuated::<Ident, Token![,]>::parse_terminated);
    let function = syn::parse_macro_input!(item as ItemFn);
    let shims = std::iter::once(&function.sig.ident).chain(&aliases).map(|symbol| shim(&function, symbol));
    quote!(#[inline] #[allow(non_snake_case, clippy::too_many_arguments)] #function #(#shims)*).into()
}

fn shim(function: &ItemFn, symbol: &Ident) -> proc_macro2::TokenStream {
    let (mut parameters, mut conversions, mut arguments) = (Vec::new(), Vec::new(), Vec::new());
    for (index, input) in function.sig.inputs.iter().enumerate() {
        let FnArg::Typed(input) = input else { return quote!(compile_error!("the C API has no methods");) };
        let (name, ty) = (format_ident!("argument{index}"), &*input.ty);
        if matches!(ty, Type::Reference(it) if is_named(&it.elem, "Thread")) {
            arguments.push(quote!(::taipan_core::Thread::current()));
        } else if is_converted(ty) {
            parameters.push(quote!(mut #name: u64));
            // Every argument is converted before any failure returns, so that stolen references are released.
            conversions
                .push(quote!(let #name = unsafe { <#ty as ::taipan_capi::Argument<'_, _>>::from_c(&mut #name) };));
            arguments.push(quote!(#name?));
        } else {
            parameters.push(quote!(#name: #ty));
            arguments.push(quote!(#name));
        }
    }
    let result = match &function.sig.output {
        ReturnType::Type(_, ty) if !matches!(**ty, Type::Never(_)) => quote!(#ty),
        _ => quote!(()),
    };
    let (name, symbol) = (&function.sig.ident, symbol.to_string());
    quote! {
        #[allow(unused_unsafe, unreachable_code, improper_ctypes_definitions, clippy::all, clippy::undocumented_unsafe_blocks)]
        const _: () = {
            #[unsafe(export_name = #symbol)]
            unsafe extern "C" fn shim(#(#parameters),*) -> <#result as ::taipan_capi::Outcome>::C {
                #(#conversions)*
                let outcome: ::taipan_core::PyResult<#result> = (|| Ok(unsafe { #name(#(#arguments),*) }))();
                ::taipan_capi::Outcome::into_c(outcome)
            }
        };
    }
}

fn is_named(ty: &Type, name: &str) -> bool {
    matches!(ty, Type::Path(path) if path.path.segments.last().is_some_and(|last| last.ident == name))
}

/// Whether C passes something other than the type itself.
fn is_converted(ty: &Type) -> bool {
    match ty {
        Type::Reference(reference) => reference.mutability.is_none() && reference.lifetime.is_none(),
        Type::Path(path) if is_named(ty, "Option") => {
            let Some(PathArguments::AngleBracketed(inner)) = path.path.segments.last().map(|it| &it.arguments) else {
                return false;
            };
            matches!(inner.args.first(), Some(GenericArgument::Type(inner)) if is_converted(inner))
        }
        _ => is_named(ty, "Value") || is_named(ty, "Borrowed"),
    }
}
