//! Reads a signature written as in Python.

use proc_macro2::TokenStream;
use quote::quote;

pub struct Parameter {
    pub name: String,
    pub default: Option<String>,
}

#[derive(Default)]
pub struct Signature {
    pub name: String,
    /// As `__text_signature__` has it.
    pub text: String,
    /// Without the receiver, `*args` and `**kwargs`.
    pub parameters: Vec<Parameter>,
    pub positional_only: usize,
    pub positional: usize,
    pub varargs: bool,
    pub varkeywords: bool,
}

/// Splits at the commas that stand outside quotes and brackets.
fn split_parameters(list: &str) -> impl Iterator<Item = &str> {
    let (mut quoted, mut depth) = (false, 0);
    let pieces = list.split(move |character| {
        match character {
            '\'' => quoted = !quoted,
            '(' | '[' if !quoted => depth += 1,
            ')' | ']' if !quoted => depth -= 1,
            _ => {}
        }
        character == ',' && !quoted && depth == 0
    });
    pieces.map(str::trim).filter(|piece| !piece.is_empty())
}

impl Signature {
    /// `receiver` is what the text calls the implicit first argument; `written` says that `source` lists it.
    pub fn parse(source: &str, receiver: Option<&str>, written: bool) -> Option<Self> {
        let (name, list) = source.strip_suffix(')')?.split_once('(')?;
        let pieces: Vec<_> = split_parameters(list).skip(written.into()).collect();
        let mut signature = Self { name: name.into(), ..Self::default() };
        let mut keyword_only = false;
        for &piece in &pieces {
            if piece == "/" {
                signature.positional_only = signature.parameters.len();
            } else if piece.starts_with("**") {
                signature.varkeywords = true;
            } else if piece.starts_with('*') {
                (keyword_only, signature.varargs) = (true, piece != "*");
            } else {
                let (name, default) = piece.split_once('=').map_or((piece, None), |(name, it)| (name, Some(it.into())));
                signature.parameters.push(Parameter { name: name.into(), default });
                signature.positional += usize::from(!keyword_only);
            }
        }
        let slash = (receiver.is_some() && !pieces.contains(&"/")).then_some("/");
        let shown: Vec<_> = receiver.into_iter().chain(slash).chain(pieces).collect();
        signature.text = format!("({})", shown.join(", ")).replace("=?", "=<unrepresentable>");
        Some(signature)
    }

    pub fn to_tokens(&self) -> TokenStream {
        let Self { name, positional_only, positional, varargs, varkeywords, .. } = self;
        let names = self.parameters.iter().map(|parameter| &parameter.name);
        let required = self.parameters.iter().rev().fold(0u64, |mask, it| mask << 1 | u64::from(it.default.is_none()));
        quote!(::taipan_core::native::Signature {
            name: #name,
            parameters: &[#(#names),*],
            required: #required,
            positional_only: #positional_only,
            positional: #positional,
            varargs: #varargs,
            varkeywords: #varkeywords,
        })
    }
}

/// An expression that makes the value of a literal default.
pub fn literal(default: &str) -> Option<TokenStream> {
    let quoted = |prefix| default.strip_prefix(prefix)?.strip_suffix('\'').map(|text: &str| text.replace("\\n", "\n"));
    let value = match default {
        "None" => quote!(()),
        "True" => quote!(true),
        "False" => quote!(false),
        "sys.maxsize" => quote!(i64::MAX),
        "()" => quote!(::taipan_core::Tuple::empty()),
        _ => None
            .or_else(|| default.parse::<i64>().ok().map(|number| quote!(#number)))
            .or_else(|| i64::from_str_radix(default.strip_prefix("0o")?, 8).ok().map(|number| quote!(#number)))
            .or_else(|| default.parse::<f64>().ok().filter(|it| it.is_finite()).map(|number| quote!(#number)))
            .or_else(|| quoted("'").map(|text| quote!(::taipan_core::intern!(#text))))
            .or_else(|| quoted("b'").map(|text| quote!(::taipan_core::Bytes::new(#text.as_bytes()))))?,
    };
    Some(quote!(::taipan_core::Value::from(#value)))
}
