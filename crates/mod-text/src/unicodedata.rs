//! `unicodedata`. Each query is both a function, for the current Unicode, and a method of `ucd_3_2_0`.

use taipan_core::native::{FromArg, Parameter};
use taipan_core::prelude::*;
use taipan_text::unicode::{self, Form, v3_2};

native_module!(
    pub UNICODEDATA,
    "unicodedata",
    "The properties and names of characters, from the Unicode Character Database."
);

/// The character database as it was in an earlier version of Unicode.
#[class("unicodedata.UCD")]
struct OldDatabase {
    header: Header,
}

#[getter(OldDatabase, "unidata_version")]
fn version() -> &'static str {
    "3.2.0"
}

#[module_init(UNICODEDATA)]
fn init(_t: &Thread, module: &Module) -> PyResult<()> {
    module.add("unidata_version", unicode::VERSION);
    module.add_class::<OldDatabase>();
    module.add("ucd_3_2_0", OldDatabase { header: Header::new() }.allocate());
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Version {
    Current,
    Old,
}

impl Version {
    /// The character, unless it did not exist yet.
    fn known(self, Character(code): Character) -> Option<u32> {
        (self == Self::Current || v3_2::is_assigned(code)).then_some(code)
    }

    fn choose<T>(self, Character(code): Character, current: fn(u32) -> T, old: fn(u32) -> T) -> T {
        if self == Self::Current { current(code) } else { old(code) }
    }
}

#[derive(Clone, Copy)]
struct Character(u32);

impl FromArg<'_> for Character {
    #[inline]
    fn from_arg(t: &Thread, value: &Value, parameter: Parameter) -> PyResult<Self> {
        match value.downcast().map(Str::as_text) {
            Some(text) if text.len() == 1 => Ok(Self(text.at(0))),
            Some(text) => {
                let described = parameter.to_string().replacen("()", "():", 1);
                raise!(t, TypeError, "{described} must be a unicode character, not a string of length {}", text.len())
            }
            None => Err(parameter.wrong_type(t, "a unicode character", value)),
        }
    }
}

fn or_default(t: &Thread, answer: Option<impl Into<Value>>, default: Option<Value>, complaint: &str) -> PyResult {
    answer.map(Into::into).or(default).ok_or_else(|| error!(t, ValueError, "{complaint}"))
}

/// `None` for empty text, which is normal whatever the form is called.
fn parse_form(t: &Thread, form: &Str, text: &Str) -> PyResult<Option<Form>> {
    Ok(Some(match form.as_ascii() {
        _ if text.is_empty() => return Ok(None),
        Some("NFC") => Form::Nfc,
        Some("NFKC") => Form::Nfkc,
        Some("NFD") => Form::Nfd,
        Some("NFKD") => Form::Nfkd,
        _ => raise!(t, ValueError, "invalid normalization form"),
    }))
}

fn normalize(t: &Thread, version: Version, form: &Str, text: &Str) -> PyResult<Ref<Str>> {
    let normal = match parse_form(t, form, text)?.filter(|_| !text.is_ascii()) {
        None => return Ok(text.to_exact()),
        Some(form) if version == Version::Old => v3_2::normalize(form, text.as_text()),
        Some(form) => unicode::normalize(form, text.as_text()),
    };
    if normal.as_text() == text.as_text() { Ok(text.to_exact()) } else { Str::try_from_text(t, normal.as_text()) }
}

fn is_normalized(t: &Thread, version: Version, form: &Str, text: &Str) -> PyResult<bool> {
    match version {
        Version::Current => {
            Ok(parse_form(t, form, text)?.is_none_or(|form| unicode::is_normalized(form, text.as_text())))
        }
        Version::Old => Ok(*normalize(t, version, form, text)? == *text),
    }
}

fn lookup(t: &Thread, version: Version, name: &Value) -> PyResult {
    let name = match name.downcast::<Str>() {
        Some(name) => name.to_str(t)?.into(),
        None => String::from_utf8_lossy(Buffer::readable(t, name)?.as_slice()).into_owned(),
    };
    if name.len() > 256 {
        raise!(t, KeyError, "name too long");
    }
    // Aliases and named sequences came after 3.2.0.
    let is_own_name = |&code: &u32| unicode::name(code).is_some_and(|own| own.eq_ignore_ascii_case(&name));
    let found = match (unicode::lookup(&name), version) {
        (code, Version::Old) => code.filter(is_own_name).map(|code| Str::from_code_point(code).into()),
        (Some(code), _) => Some(Str::from_code_point(code).into()),
        (None, _) => unicode::lookup_sequence(&name).map(Value::from),
    };
    found.ok_or_else(|| error!(t, KeyError, "undefined character name '{name}'"))
}

macro_rules! queries {
    ($($(#[doc = $doc:literal])* $function:literal, $method:literal, |$t:pat_param, $version:ident $(, $name:ident: $($ty:ident $(<$inner:ty>)?)?$(&$borrowed:ident)?)*| -> $result:ty $body:block)*) => {$(
        const _: () = {
            fn query($t: &Thread, $version: Version $(, $name: $($ty $(<$inner>)?)?$(&$borrowed)?)*) -> $result $body

            $(#[doc = $doc])*
            #[function(UNICODEDATA, $function)]
            fn current(t: &Thread $(, $name: $($ty $(<$inner>)?)?$(&$borrowed)?)*) -> $result {
                query(t, Version::Current $(, $name)*)
            }

            $(#[doc = $doc])*
            #[method(OldDatabase, $method)]
            fn old(t: &Thread, _this: &OldDatabase $(, $name: $($ty $(<$inner>)?)?$(&$borrowed)?)*) -> $result {
                query(t, Version::Old $(, $name)*)
            }
        };
    )*};
}

queries! {
    /// The value of a decimal digit. For any other character, return default or raise ValueError.
    "decimal(chr, default=?, /)", "decimal(self, chr, default=?, /)", |t, version, character: Character, default: Option<Value>| -> PyResult {
        or_default(t, version.choose(character, unicode::decimal, v3_2::decimal), default, "not a decimal")
    }
    /// The value of a digit. For any other character, return default or raise ValueError.
    "digit(chr, default=?, /)", "digit(self, chr, default=?, /)", |t, _version, character: Character, default: Option<Value>| -> PyResult {
        or_default(t, unicode::digit(character.0), default, "not a digit")
    }
    /// The value of a numeric character, as a float. For any other, return default or raise ValueError.
    "numeric(chr, default=?, /)", "numeric(self, chr, default=?, /)", |t, version, character: Character, default: Option<Value>| -> PyResult {
        or_default(t, version.choose(character, unicode::numeric, v3_2::numeric), default, "not a numeric character")
    }
    /// The name of a character. If it has none, return default or raise ValueError.
    "name(chr, default=?, /)", "name(self, chr, default=?, /)", |t, version, character: Character, default: Option<Value>| -> PyResult {
        or_default(t, version.known(character).and_then(unicode::name), default, "no such name")
    }
    /// The general category of a character, such as 'Lu'.
    "category(chr, /)", "category(self, chr, /)", |_, version, character: Character| -> &'static str {
        version.choose(character, unicode::category, v3_2::category)
    }
    /// The bidirectional class of a character, or '' if it has none.
    "bidirectional(chr, /)", "bidirectional(self, chr, /)", |_, version, character: Character| -> &'static str {
        version.choose(character, unicode::bidirectional, v3_2::bidirectional)
    }
    /// The East Asian width class of a character, such as 'W'.
    "east_asian_width(chr, /)", "east_asian_width(self, chr, /)", |_, version, character: Character| -> &'static str {
        version.choose(character, unicode::east_asian_width, v3_2::east_asian_width)
    }
    /// 1 if a character is mirrored in right-to-left text, and otherwise 0.
    "mirrored(chr, /)", "mirrored(self, chr, /)", |_, version, character: Character| -> u8 {
        version.choose(character, unicode::is_mirrored, v3_2::is_mirrored).into()
    }
    /// The canonical combining class of a character, which is 0 for most.
    "combining(chr, /)", "combining(self, chr, /)", |_, version, character: Character| -> u8 {
        version.known(character).map_or(0, unicode::combining)
    }
    /// What a character decomposes into, as a tag and hexadecimal code points, or ''.
    "decomposition(chr, /)", "decomposition(self, chr, /)", |_, version, character: Character| -> String {
        version.known(character).map(unicode::decomposition).unwrap_or_default()
    }
    /// The character or sequence that has this name. Raise KeyError if there is none.
    "lookup(name, /)", "lookup(self, name, /)", |t, version, name: &Value| -> PyResult {
        lookup(t, version, name)
    }
    /// The text in a normal form: 'NFC', 'NFKC', 'NFD' or 'NFKD'.
    "normalize(form, unistr, /)", "normalize(self, form, unistr, /)", |t, version, form: &Str, text: &Str| -> PyResult<Ref<Str>> {
        normalize(t, version, form, text)
    }
    /// Whether the text is already in a normal form: 'NFC', 'NFKC', 'NFD' or 'NFKD'.
    "is_normalized(form, unistr, /)", "is_normalized(self, form, unistr, /)", |t, version, form: &Str, text: &Str| -> PyResult<bool> {
        is_normalized(t, version, form, text)
    }
}
