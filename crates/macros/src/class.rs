//! Expands `#[class]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Expr, Fields, Ident, ItemStruct, LitStr, Token};

#[derive(Default)]
struct Options {
    name: String,
    base: Option<Expr>,
    /// The flag that marks all subclasses, which makes downcasting one test.
    marked_by: Option<Expr>,
    flags: Vec<Expr>,
    item_size: Option<Expr>,
    size: Option<Expr>,
    weakref: bool,
    unhashable: bool,
    acyclic: bool,
    has_finalizer: bool,
    manual_trace: bool,
}

impl Parse for Options {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let mut options = Self { name: input.parse::<LitStr>()?.value(), ..Self::default() };
        while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
            let key: Ident = input.parse()?;
            let value = || input.parse::<Token![=]>().and_then(|_| input.parse::<Expr>());
            match key.to_string().as_str() {
                "base" => options.base = Some(value()?),
                "marked_by" => options.marked_by = Some(value()?),
                "flag" => options.flags.push(value()?),
                "item_size" => options.item_size = Some(value()?),
                "size" => options.size = Some(value()?),
                "subclassable" => options.flags.push(syn::parse_quote!(BASE_TYPE)),
                "weakref" => options.weakref = true,
                "unhashable" => options.unhashable = true,
                "acyclic" => options.acyclic = true,
                "has_finalizer" => options.has_finalizer = true,
                "manual_trace" => options.manual_trace = true,
                _ => return Err(syn::Error::new(key.span(), "unknown class option")),
            }
        }
        Ok(options)
    }
}

fn optional(value: Option<TokenStream>) -> TokenStream {
    value.map_or(quote!(None), |value| quote!(Some(#value)))
}

pub fn expand(options: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    let options: Options = syn::parse2(options)?;
    let mut item: ItemStruct = syn::parse2(item)?;
    let rust_name = item.ident.clone();
    let (payload, layout) = match item.fields {
        Fields::Unit => (quote!(#item), None),
        _ => payload(&options, &mut item).map(|(payload, layout)| (payload, Some(layout)))?,
    };
    let layout = optional(layout);
    let export = crate::symbols::of_class(&options.name).map(|symbol| quote!(#[unsafe(export_name = #symbol)]));
    let name = syn::LitCStr::new(&std::ffi::CString::new(options.name).expect("no NUL in a name"), rust_name.span());
    let doc = crate::documentation(&item.attrs);
    let base = optional(options.base.map(|base| quote!(<#base as ::taipan_core::NativeClass>::TYPE)));
    let flags = options.flags.iter().chain(&options.marked_by);
    let (weakref, unhashable) = (options.weakref, options.unhashable);
    let record = crate::register(
        "CLASSES",
        "ClassDef",
        quote! {
            ::taipan_core::native::ClassDef {
                class: <#rust_name as ::taipan_core::NativeClass>::TYPE,
                name: #name,
                doc: #doc,
                base: #base,
                flags: 0 #(| ::taipan_core::types::flags::#flags)*,
                weakref: #weakref,
                unhashable: #unhashable,
                layout: #layout,
            }
        },
    );
    let storage = format_ident!("{}_TYPE", rust_name.to_string().to_uppercase());
    Ok(quote! {
        #payload
        const _: () = {
            #export
            static #storage: ::taipan_core::Type = ::taipan_core::Type::unready();
            impl ::taipan_core::NativeClass for #rust_name {
                const TYPE: ::taipan_core::Static<::taipan_core::Type> = unsafe { ::taipan_core::Static::from_raw(&raw const #storage) };
            }
            #record
        };
    })
}

/// The struct with its `Object` implementation, and an expression for its layout.
fn payload(options: &Options, item: &mut ItemStruct) -> syn::Result<(TokenStream, TokenStream)> {
    let name = item.ident.clone();
    let mut dict_offset = quote!(0);
    for field in &mut item.fields {
        if let Some(at) = field.attrs.iter().position(|attribute| attribute.path().is_ident("dict")) {
            field.attrs.remove(at);
            let field = &field.ident;
            dict_offset = quote!(::taipan_core::native::dict_offset(|it: &#name| &it.#field, ::core::mem::offset_of!(#name, #field)));
        }
    }
    let Some(first) = item.fields.iter().next().map(|field| &field.ty) else {
        return Err(syn::Error::new(name.span(), "the first field must be a `Header` or the base class's struct"));
    };
    let derive = (!options.manual_trace).then(|| quote!(#[derive(::taipan_core::Trace)]));
    let is_instance = match &options.marked_by {
        Some(flag) => quote!(class.has_flag(::taipan_core::types::flags::#flag)),
        None => quote!(class.is_subtype(<Self as ::taipan_core::NativeClass>::static_type())),
    };
    let (acyclic, has_finalizer) = (options.acyclic, options.has_finalizer);
    let item_size = options.item_size.as_ref().map_or(quote!(0), |size| quote!(#size));
    let size = options.size.as_ref().map(|size| {
        quote! {
            const VARIABLE_SIZE: bool = true;
            #[inline(always)]
            fn payload_size(&self) -> usize { let size: fn(&Self) -> usize = #size; size(self) }
        }
    });
    let payload = quote! {
        #derive
        #[repr(C)]
        #item
        unsafe impl ::taipan_core::object::StartsWithHeader for #name where #first: ::taipan_core::object::StartsWithHeader {}
        unsafe impl ::taipan_core::Object for #name {
            const COLLECTED: bool = #has_finalizer || !#acyclic && <Self as ::taipan_core::Trace>::HOLDS_REFERENCES;
            #size
            #[inline]
            fn is_instance(class: &::taipan_core::Type) -> bool { #is_instance }
        }
    };
    Ok((payload, quote!(::taipan_core::native::Layout::of::<#name>(#item_size, #dict_offset))))
}
