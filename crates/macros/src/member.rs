//! Expands the attributes that go on functions.

use crate::shim::Target;
use crate::signature::Signature;
use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{Ident, ItemFn, LitStr, Path, Token};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Function,
    Method,
    ClassMethod,
    StaticMethod,
    Getter,
    Setter,
    Slot,
    ClassInit,
    ModuleInit,
    Hook,
}

/// Either operand of these slots may be the instance, so neither is narrowed.
const SYMMETRIC_SLOTS: &str =
    "add subtract multiply matrix_multiply true_divide floor_divide remainder divmod power lshift rshift and or xor";

struct Options {
    owner: Path,
    slot: Option<Ident>,
    text: Option<LitStr>,
}

impl Parse for Options {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let comma = || input.parse::<Option<Token![,]>>();
        let (owner, _, slot, _, text, _) =
            (input.parse()?, comma()?, input.parse()?, comma()?, input.parse()?, comma()?);
        Ok(Self { owner, slot, text })
    }
}

pub fn expand(kind: Kind, options: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    let Options { owner, slot, text } = syn::parse2(options)?;
    let function: ItemFn = syn::parse2(item)?;
    let (target, doc, rust_name) = (Target::new(&function), crate::documentation(&function.attrs), &function.sig.ident);
    let error = |message| syn::Error::new(rust_name.span(), message);
    let text = text.map(|text| text.value());
    let signature = |receiver, written| {
        let parsed = text.as_deref().and_then(|text| Signature::parse(text, receiver, written));
        parsed.ok_or_else(|| error("expected a signature such as \"name(x, /)\""))
    };
    let native = |receiver, written| {
        let signature = signature(receiver, written)?;
        let (call, Signature { name, text, .. }) = (target.binding(&signature, written)?, &signature);
        syn::Result::Ok(
            quote!(::taipan_core::native::NativeFunction { name: #name, text_signature: #text, doc: #doc, call: #call }),
        )
    };
    let class = quote!(<#owner as ::taipan_core::NativeClass>::TYPE);
    let member = |variant: &str, fields: TokenStream| {
        let variant = quote::format_ident!("{variant}");
        let owner = match kind {
            Kind::Function | Kind::ModuleInit => quote!(module(&#owner)),
            _ => quote!(class(#class)),
        };
        let member = quote!(::taipan_core::native::Member::#variant #fields);
        crate::register(
            "MEMBERS",
            "MemberDef",
            quote!(::taipan_core::native::MemberDef { owner: ::taipan_core::native::Owner::#owner, member: &#member }),
        )
    };
    let callable =
        |variant, receiver, written| native(receiver, written).map(|native| member(variant, quote!((#native))));
    let direct = target.direct(true);
    let record = match kind {
        Kind::Function => callable("Function", Some("$module"), false)?,
        Kind::Method => callable("Method", Some("$self"), true)?,
        Kind::ClassMethod => callable("ClassMethod", Some("$type"), true)?,
        Kind::StaticMethod => callable("StaticMethod", None, false)?,
        Kind::Getter => member("Getter", quote!({ name: #text, doc: #doc, get: #direct })),
        Kind::Setter => member("Setter", quote!({ name: #text, set: #direct })),
        Kind::ClassInit => member("ClassInit", quote!((#rust_name))),
        Kind::ModuleInit => member("ModuleInit", quote!((#rust_name))),
        Kind::Hook => crate::register("INSTALLERS", "Installer", quote!(|| #owner.install(#rust_name))),
        Kind::Slot => {
            let slot = slot.ok_or_else(|| error("expected a slot's name"))?;
            let (shim, text) = match text {
                Some(_) => signature(None, false).and_then(|it| Ok((target.binding(&it, true)?, it.text)))?,
                None => (target.direct(!SYMMETRIC_SLOTS.split(' ').any(|name| slot == name)), String::new()),
            };
            let fields = quote!(class: #class, text_signature: #text, slot: ::taipan_core::types::Slot::#slot(#shim));
            crate::register("SLOTS", "SlotDef", quote!(::taipan_core::native::SlotDef { #fields }))
        }
    };
    Ok(quote!(#function const _: () = { #record };))
}
