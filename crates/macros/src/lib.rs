//! Attributes that declare native classes, functions and slots.
//!
//! Each one leaves its item as it is and adds a record to a table that the linker gathers, so a definition can stand
//! in any crate and is listed nowhere else. `taipan_core::native` describes how to use them.
#![forbid(unsafe_code)]

mod class;
mod member;
mod shim;
mod signature;
mod symbols;
mod trace;

use member::Kind;
use proc_macro::TokenStream;

fn finish(expansion: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    expansion.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Puts `record` into one of the tables of `taipan_core::native`.
fn register(table: &str, kind: &str, record: proc_macro2::TokenStream) -> proc_macro2::TokenStream {
    let (table, kind) = (quote::format_ident!("{table}"), quote::format_ident!("{kind}"));
    quote::quote! {
        #[::taipan_core::native::linkme::distributed_slice(::taipan_core::native::#table)]
        #[linkme(crate = ::taipan_core::native::linkme)]
        static RECORD: ::taipan_core::native::#kind = #record;
    }
}

/// The item's documentation, which becomes its `__doc__`.
fn documentation(attributes: &[syn::Attribute]) -> String {
    let lines =
        attributes.iter().filter(|attribute| attribute.path().is_ident("doc")).filter_map(|attribute| match &attribute
            .meta
            .require_name_value()
            .ok()?
            .value
        {
            syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(line), .. }) => Some(line.value()),
            _ => None,
        });
    lines.map(|line| line.strip_prefix(' ').unwrap_or(&line).to_owned()).collect::<Vec<_>>().join("\n")
}

/// `#[class("module.Name", options...)]` on a struct.
#[proc_macro_attribute]
pub fn class(options: TokenStream, item: TokenStream) -> TokenStream {
    finish(class::expand(options.into(), item.into()))
}

/// Visits every field that is not marked `#[untraced]`.
#[proc_macro_derive(Trace, attributes(untraced))]
pub fn derive_trace(item: TokenStream) -> TokenStream {
    finish(syn::parse(item).map(|item| trace::derive(&item)))
}

macro_rules! member_attributes {
    ($($(#[$doc:meta])* $name:ident => $kind:ident,)*) => {$(
        $(#[$doc])*
        #[proc_macro_attribute]
        pub fn $name(options: TokenStream, item: TokenStream) -> TokenStream {
            finish(member::expand(Kind::$kind, options.into(), item.into()))
        }
    )*};
}

member_attributes! {
    /// `#[function(MODULE, "name(parameters)")]`
    function => Function,
    /// `#[method(Class, "name(self, parameters)")]`
    method => Method,
    /// `#[class_method(Class, "name(cls, parameters)")]`
    class_method => ClassMethod,
    /// `#[static_method(Class, "name(parameters)")]`
    static_method => StaticMethod,
    /// `#[getter(Class, "name")]`
    getter => Getter,
    /// `#[setter(Class, "name")]`, which receives `None` for a deletion.
    setter => Setter,
    /// `#[slot(Class, name)]`, or `#[slot(Class, name, "Name(parameters)")]` for the slots that take arguments.
    slot => Slot,
    /// `#[class_init(Class)]` adds to the class's dict when that is filled.
    class_init => ClassInit,
    /// `#[module_init(MODULE)]` runs when the module is imported.
    module_init => ModuleInit,
    /// `#[hook(NAME)]` supplies a function that the core calls up to.
    hook => Hook,
}
