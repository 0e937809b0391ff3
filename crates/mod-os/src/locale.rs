//! `_locale`.

use std::ffi::CString;

use taipan_core::prelude::*;
use taipan_os::{c, constants, locale};

use crate::call::OrRaise;
use crate::convert::{CText, add_constants, argument_type, list, locale_text};
use crate::path::OsText;

native_module!(LOCALE, "_locale", "The C library's locales and message catalogues.");

#[class("locale.Error", base = exception::Exception, subclassable)]
struct Error;

#[module_init(LOCALE)]
fn initialize(_: &Thread, module: &Module) -> PyResult<()> {
    add_constants(module, constants::LOCALE);
    add_constants(module, constants::LANGUAGE_INFO);
    module.add_class::<Error>();
    Ok(())
}

/// The locale's encoding, whether or not UTF-8 mode is on.
#[function(LOCALE, "getencoding()")]
pub fn locale_encoding() -> Ref<Str> {
    let name = locale::language_info(c::CODESET);
    locale_text(if name.is_empty() { b"utf-8" } else { &name[..] })
}

pub fn flag_is_set(t: &Thread, flag: &Str) -> PyResult<bool> {
    let Some(flags) = t.interpreter().sys_attribute(intern!("flags")) else { return Ok(false) };
    ops::find_attribute(t, &flags, flag)?.map_or(Ok(false), |flag| ops::truth(t, &flag))
}

/// The encoding of text files for which none is given.
pub fn preferred_encoding(t: &Thread) -> PyResult<Ref<Str>> {
    Ok(if flag_is_set(t, intern!("utf8_mode"))? { intern!("utf-8").to_ref() } else { locale_encoding() })
}

/// Sets the locale of a category, if one is given, and returns its name.
#[function(LOCALE, "setlocale(category, locale=None, /)")]
fn setlocale(t: &Thread, category: i32, name: Option<CText>) -> PyResult<Ref<Str>> {
    let complaint = if name.is_some() { "unsupported locale setting" } else { "locale query failed" };
    let outcome = locale::setlocale(category, name.as_ref().map(|name| &*name.0));
    outcome.map(locale_text).ok_or_else(|| error!(t, class = Error::static_type(), "{complaint}"))
}

/// Text from the locale of `category`, whose character set may not be that of `LC_CTYPE`.
fn text_of(category: i32, bytes: &[u8]) -> Ref<Str> {
    if bytes.is_ascii() { locale_text(bytes) } else { locale::with_charset_of(category, || locale_text(bytes)) }
}

/// How the locale writes numbers and money.
#[function(LOCALE, "localeconv()")]
fn localeconv() -> Ref<Dict> {
    let (conventions, fields) = (locale::conventions(), Dict::new());
    let add = |name, value: Value| fields.set_str(&Str::interned(name), value);
    conventions.monetary.iter().for_each(|(name, text)| add(name, text_of(c::LC_MONETARY, text).into()));
    conventions.numbers.iter().for_each(|&(name, number)| add(name, number.into()));
    conventions.numeric.iter().for_each(|(name, text)| add(name, text_of(c::LC_NUMERIC, text).into()));
    conventions.groupings.iter().for_each(|(name, sizes)| add(name, list(sizes.iter().copied()).into()));
    fields
}

/// A piece of text that the locale defines.
#[function(LOCALE, "nl_langinfo(key, /)")]
fn nl_langinfo(t: &Thread, item: i32) -> PyResult<Ref<Str>> {
    // For other numbers glibc may answer with something that is not a string.
    if !constants::LANGUAGE_INFO.iter().any(|&(_, known)| known == item.into()) {
        raise!(t, ValueError, "unsupported langinfo constant");
    }
    let text = match item {
        c::ERA | c::ALT_DIGITS => locale::language_info_list(item).join(&b';'),
        _ => locale::language_info(item),
    };
    // The top half of an item is its category.
    Ok(text_of(item >> 16, &text))
}

argument_type! {
    Wide(Vec<u32>) = |t, value| match value.downcast::<Str>().map(|text| text.as_text().chars().collect::<Vec<_>>()) {
        Some(codes) if codes.contains(&0) => raise!(t, ValueError, "embedded null character"),
        codes => codes.ok_or_else(|| error!(t, TypeError, "argument must be str, not {}", value.type_name())),
    }
}

/// Compares two strings in the locale's order: the result is negative, zero or positive.
#[function(LOCALE, "strcoll(os1, os2, /)")]
fn strcoll(Wide(left): Wide, Wide(right): Wide) -> i32 {
    locale::collate(&left, &right)
}

/// A key that sorts strings in the locale's order.
#[function(LOCALE, "strxfrm(string, /)")]
fn strxfrm(t: &Thread, Wide(text): Wide) -> PyResult<Ref<Str>> {
    let key = locale::collation_key(&text);
    if let Some(code) = key.iter().find(|&&code| code > u32::from(char::MAX)) {
        raise!(t, ValueError, "character U+{code:x} is not in range [U+0000; U+10ffff]");
    }
    Ok(Str::from_text(Text::Ucs4(&key)))
}

argument_type! {
    /// None stands for the current domain.
    Domain(Option<CString>) = |t, value| value.unless_none().map(|name| OsText::new(t, name).map(|name| name.0)).transpose()
}

/// Translates a message.
#[function(LOCALE, "gettext(msg, /)")]
fn gettext(message: CText) -> Ref<Str> {
    dgettext(Domain(None), message)
}

/// Translates a message from a domain.
#[function(LOCALE, "dgettext(domain, msg, /)")]
fn dgettext(domain: Domain, message: CText) -> Ref<Str> {
    dcgettext(domain, message, c::LC_MESSAGES)
}

/// Translates a message from a domain, for the locale of a category.
#[function(LOCALE, "dcgettext(domain, msg, category, /)")]
fn dcgettext(Domain(domain): Domain, CText(message): CText, category: i32) -> Ref<Str> {
    locale_text(locale::translate(domain.as_deref(), &message, category))
}

/// Sets the current domain, unless given None, and returns it.
#[function(LOCALE, "textdomain(domain, /)")]
fn textdomain(t: &Thread, Domain(domain): Domain) -> PyResult<Ref<Str>> {
    locale::text_domain(domain.as_deref()).or_raise(t).map(locale_text)
}

/// Sets the folder of a domain's catalogues, unless given None, and returns it.
#[function(LOCALE, "bindtextdomain(domain, dir, /)")]
fn bindtextdomain(t: &Thread, CText(domain): CText, Domain(folder): Domain) -> PyResult<Ref<Str>> {
    if domain.is_empty() {
        raise!(t, ValueError, "domain must be a non-empty string");
    }
    locale::bind_text_domain(&domain, folder.as_deref()).or_raise(t).map(locale_text)
}

/// Sets the encoding of a domain's translations, unless given None, and returns it.
#[function(LOCALE, "bind_textdomain_codeset(domain, codeset)")]
fn bind_textdomain_codeset(CText(domain): CText, Domain(codeset): Domain) -> Option<Ref<Str>> {
    locale::bind_codeset(&domain, codeset.as_deref()).map(locale_text)
}
