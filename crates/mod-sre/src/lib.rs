//! `_sre`: the objects that `re` builds on the engine in `taipan_regex`.
#![forbid(unsafe_code)]

mod compile;
mod matched;
mod pattern;
mod scanner;
mod subject;
mod substitute;

use taipan_core::prelude::*;
use taipan_regex::Fold;

native_module!(SRE, "_sre", "The regular expression engine behind the re module.");

#[module_init(SRE)]
fn add_constants(_t: &Thread, module: &Module) -> PyResult<()> {
    module.add("MAGIC", taipan_regex::MAGIC);
    module.add("CODESIZE", code_size());
    module.add("MAXREPEAT", taipan_regex::MAX_REPEAT);
    module.add("MAXGROUPS", taipan_regex::MAX_GROUPS);
    Ok(())
}

/// The size in bytes of one word of a compiled pattern.
#[function(SRE, "getcodesize()")]
fn code_size() -> usize {
    size_of::<u32>()
}

#[function(SRE, "ascii_iscased(character, /)")]
fn is_ascii_cased(code: i32) -> bool {
    taipan_regex::is_ascii_cased(code as u32)
}

#[function(SRE, "unicode_iscased(character, /)")]
fn is_unicode_cased(code: i32) -> bool {
    taipan_regex::is_unicode_cased(code as u32)
}

#[function(SRE, "ascii_tolower(character, /)")]
fn ascii_lower(code: i32) -> i32 {
    Fold::Ascii.lower(code as u32) as i32
}

#[function(SRE, "unicode_tolower(character, /)")]
fn unicode_lower(code: i32) -> i32 {
    Fold::Unicode.lower(code as u32) as i32
}

/// A repr, cut off after `limit` characters.
fn push_short_repr(t: &Thread, out: &mut TextBuf, value: &Value, limit: usize) -> PyResult<()> {
    let repr = ops::repr(t, value)?;
    out.push_text(repr.as_text().slice(0..repr.len().min(limit)));
    Ok(())
}
