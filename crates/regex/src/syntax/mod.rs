//! A short cut from the text of a pattern to its words, which spares a program the time that `re` takes to make them.
//!
//! It reports nothing. A pattern that deserves an error or a warning is declined, and `re` decides. So is one that is
//! rare: it has a conditional, a named character or a locale, a reference inside a look-behind, or very deep nesting.

mod escape;
mod parse;
mod set;
mod tree;
mod write;

use taipan_text::Text;

/// The bits of `re.RegexFlag`.
pub mod flag {
    pub const IGNORE_CASE: i32 = 2;
    pub const LOCALE: i32 = 4;
    pub const MULTILINE: i32 = 8;
    pub const DOT_ALL: i32 = 16;
    pub const UNICODE: i32 = 32;
    pub const VERBOSE: i32 = 64;
    pub const DEBUG: i32 = 128;
    pub const ASCII: i32 = 256;
}

/// What `re.compile` was given.
pub struct Source<'a> {
    /// For a pattern of bytes, their reading as Latin-1.
    pub text: Text<'a>,
    pub is_bytes: bool,
    pub flags: i32,
    /// Pairs of small letters that share a capital, as `s` and `ſ` do. Each is there both ways round, and in order.
    pub twins: &'a dyn Fn() -> Vec<(u32, u32)>,
}

pub struct Compiled {
    pub code: Vec<u32>,
    /// Those given, those that the pattern starts with, and `UNICODE` if that is implied.
    pub flags: i32,
    /// The name of each capturing group that has one.
    pub names: Vec<Option<String>>,
}

/// `None` sends the caller to `re`'s own compiler.
pub fn compile(source: &Source) -> Option<Compiled> {
    let (tree, flags, names) = parse::parse(source)?;
    Some(Compiled { code: write::write(&tree, source.twins)?, flags, names })
}
