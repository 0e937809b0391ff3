//! Derives `Trace`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Data, DeriveInput, Fields};

pub fn derive(item: &DeriveInput) -> TokenStream {
    let variants: Vec<(TokenStream, &Fields)> = match &item.data {
        Data::Struct(data) => vec![(quote!(Self), &data.fields)],
        Data::Enum(data) => data
            .variants
            .iter()
            .map(|it| (&it.ident, &it.fields))
            .map(|(name, fields)| (quote!(Self::#name), fields))
            .collect(),
        Data::Union(_) => return quote!(compile_error!("a union cannot say which field is live");),
    };
    let (mut types, mut visits, mut clears) = (Vec::new(), Vec::new(), Vec::new());
    for (path, fields) in variants {
        let traced = fields
            .members()
            .zip(fields)
            .filter(|(_, field)| !field.attrs.iter().any(|it| it.path().is_ident("untraced")));
        let (members, fields): (Vec<_>, Vec<_>) = traced.unzip();
        let names: Vec<_> = (0..members.len()).map(|index| format_ident!("field{index}")).collect();
        let pattern = quote!(#path { #(#members: #names,)* .. });
        types.extend(fields.iter().map(|field| &field.ty));
        visits.push(quote!(#pattern => { #(::taipan_core::Trace::trace(#names, _visit);)* }));
        clears.push(quote!(#pattern => { #(::taipan_core::Trace::sever(#names);)* }));
    }
    let name = &item.ident;
    let (parameters, arguments, bounds) = item.generics.split_for_impl();
    quote! {
        impl #parameters ::taipan_core::Trace for #name #arguments #bounds {
            const HOLDS_REFERENCES: bool = false #(|| <#types as ::taipan_core::Trace>::HOLDS_REFERENCES)*;
            fn trace(&self, _visit: &mut ::taipan_core::Visitor) { match self { #(#visits)* } }
            fn sever(&mut self) { match self { #(#clears)* } }
        }
    }
}
