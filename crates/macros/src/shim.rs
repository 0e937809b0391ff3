//! The closures that adapt a typed Rust function to the runtime's calling conventions.

use crate::signature::{Parameter, Signature, literal};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{FnArg, Ident, ItemFn, Pat, Type};

pub struct Target<'a> {
    name: &'a Ident,
    /// `t,` if the function wants the thread.
    thread: Option<TokenStream>,
    /// The types of its other parameters.
    types: Vec<&'a Type>,
}

fn is_named(ty: &Type, name: &str) -> bool {
    matches!(ty, Type::Path(path) if path.path.segments.last().is_some_and(|segment| segment.ident == name))
}

/// The runtime calls a method or slot only with an instance of the class that defines it.
fn receiver() -> TokenStream {
    quote!(unsafe { ::taipan_core::native::Receiver::receive(_this) })
}

impl<'a> Target<'a> {
    pub fn new(function: &'a ItemFn) -> Self {
        let mut inputs = function.sig.inputs.iter().peekable();
        let is_thread = |input: &&FnArg| matches!(input, FnArg::Typed(it) if matches!(&*it.pat, Pat::Ident(it) if it.ident == "t" || it.ident == "_t"));
        let thread = inputs.next_if(is_thread).map(|_| quote!(_t,));
        let types = inputs.filter_map(|input| match input {
            FnArg::Typed(input) => Some(&*input.ty),
            FnArg::Receiver(_) => None,
        });
        Self { name: &function.sig.ident, thread, types: types.collect() }
    }

    fn call(&self, arguments: impl IntoIterator<Item = TokenStream>) -> TokenStream {
        let (name, thread, arguments) = (self.name, &self.thread, arguments.into_iter());
        quote!(::taipan_core::native::Return::into_result(#name(#thread #(#arguments),*)))
    }

    /// Passes each argument through. `narrow` converts the first to the type that the function asks for.
    pub fn direct(&self, narrow: bool) -> TokenStream {
        let rest: Vec<_> = (1..self.types.len()).map(|index| format_ident!("argument{index}")).collect();
        let first = (!self.types.is_empty()).then(|| if narrow { receiver() } else { quote!(_this) });
        let call = self.call(first.into_iter().chain(rest.iter().map(|name| quote!(#name))));
        quote!(|_t, _this, #(#rest),*| #call)
    }

    /// Binds Python's arguments to `signature` and converts each one.
    pub fn binding(&self, signature: &Signature, has_receiver: bool) -> syn::Result<TokenStream> {
        let mut arguments: Vec<_> = has_receiver.then(receiver).into_iter().collect();
        let types = self.types.get(arguments.len()..).unwrap_or_default();
        if matches!(types, [only] if is_named(only, "Args")) {
            let call = self.call(arguments.into_iter().chain([quote!(args)]));
            return Ok(quote!(|_t, _this, args| #call));
        }
        let (count, positional) = (signature.parameters.len(), signature.positional);
        let mut types = types.to_vec();
        let unbound = types.pop_if(|last| is_named(last, "Args")).map(|_| quote!(args));
        if types.len() != count + usize::from(signature.varargs) + usize::from(signature.varkeywords) {
            return Err(syn::Error::new(self.name.span(), "the signature and the function have different parameters"));
        }
        if signature.varargs {
            types.remove(positional);
        }
        let conversions = signature.parameters.iter().zip(types).enumerate();
        let conversions =
            conversions.map(|(index, (it, ty))| self.convert(index, it, ty)).collect::<syn::Result<Vec<_>>>()?;
        let mut names: Vec<_> =
            (0..count).map(|index| format_ident!("argument{index}")).map(|it| quote!(#it)).collect();
        if signature.varargs {
            names.insert(positional, quote!(args.positional().get(#positional..).unwrap_or_default()));
        }
        names.extend(signature.varkeywords.then(|| quote!(SIGNATURE.surplus_keywords(args))));
        arguments.extend(names.into_iter().chain(unbound));
        let (call, signature) = (self.call(arguments), signature.to_tokens());
        Ok(quote!(|_t, _this, args| {
            static SIGNATURE: ::taipan_core::native::Signature = #signature;
            let _bound = SIGNATURE.bind::<#count>(_t, _this, args)?;
            #(#conversions)*
            #call
        }))
    }

    fn convert(&self, index: usize, parameter: &Parameter, ty: &Type) -> syn::Result<TokenStream> {
        let name = format_ident!("argument{index}");
        let convert = quote!(::taipan_core::native::FromArg::from_arg(_t, given, SIGNATURE.parameter(#index))?);
        Ok(match parameter.default.as_deref() {
            None => quote!(let given = ::taipan_core::native::required(_bound[#index]); let #name = #convert;),
            Some(default) if is_named(ty, "Option") => {
                let guard = (default == "None").then(|| quote!(if !given.is_none()));
                quote!(let #name = match _bound[#index] { Some(given) #guard => Some(#convert), _ => None };)
            }
            Some(default) => {
                let complaint = || syn::Error::new(self.name.span(), format!("`{}` must be an Option", parameter.name));
                let value = literal(default).ok_or_else(complaint)?;
                quote! {
                    let default;
                    let given = match _bound[#index] { Some(given) => given, None => { default = #value; &default } };
                    let #name = #convert;
                }
            }
        })
    }
}
