//! `re.Pattern`.

use crate::matched::Match;
use crate::push_short_repr;
use crate::subject::{Subject, Walk};
use crate::substitute::Template;
use std::fmt::Write;
use taipan_core::dict::MappingProxy;
use taipan_core::prelude::*;
use taipan_core::tuple::Hasher;
use taipan_regex::syntax::flag::*;
use taipan_regex::{Captures, Placement, Regex};

/// A compiled regular expression.
#[class("re.Pattern", weakref)]
pub struct Pattern {
    header: Header,
    #[untraced]
    pub regex: Regex,
    /// Kept for comparing patterns. It is empty if it came from `source` by the short cut, whose words are its own.
    code: Vec<u32>,
    source: Value,
    /// Unknown for a pattern without source, which takes either kind of subject.
    pub is_bytes: Option<bool>,
    flags: i32,
    pub groups: usize,
    /// From name to number.
    pub numbers: Ref<Dict>,
    /// From number to name or `None`.
    pub names: Ref<Tuple>,
    /// The template that was used last, with its source.
    pub template: Field<Option<(Value, Ref<Template>)>>,
}

taipan_mod_typing::class_getitem!(Pattern);

#[class_init(Pattern)]
fn present_members(_t: &Thread, dict: &Dict) -> PyResult<()> {
    taipan_core::descriptor::present_as_members(dict, &["pattern", "flags", "groups"]);
    Ok(())
}

const FLAG_NAMES: [(i32, &str); 8] = [
    (IGNORE_CASE, "IGNORECASE"),
    (LOCALE, "LOCALE"),
    (MULTILINE, "MULTILINE"),
    (DOT_ALL, "DOTALL"),
    (UNICODE, "UNICODE"),
    (VERBOSE, "VERBOSE"),
    (DEBUG, "DEBUG"),
    (ASCII, "ASCII"),
];

/// The capturing groups of a pattern.
pub struct Groups {
    pub count: usize,
    pub numbers: Ref<Dict>,
    pub names: Ref<Tuple>,
}

impl Pattern {
    pub fn new(
        t: &Thread,
        source: Value,
        flags: i32,
        regex: Regex,
        code: Vec<u32>,
        groups: Groups,
    ) -> PyResult<Ref<Self>> {
        let is_bytes = source.unless_none().map(|source| Subject::of(t, source)).transpose()?.map(|it| it.is_bytes());
        let (header, template, Groups { count: groups, numbers, names }) = (Header::new(), Field::empty(), groups);
        Ok(Self { header, regex, code, source, is_bytes, flags, groups, numbers, names, template }.allocate())
    }

    /// The next match of a walk.
    pub fn next_match(&self, t: &Thread, walk: &Walk, placement: Placement) -> PyResult<Option<Ref<Match>>> {
        walk.step(t, self, placement, |captures| Match::new(self, walk, captures))
    }
}

/// Match at the start of the string. The result is a Match, or None.
#[method(Pattern, "match(self, /, string, pos=0, endpos=sys.maxsize)")]
fn match_start(
    t: &Thread,
    this: &Pattern,
    string: &Value,
    first: isize,
    end: Option<isize>,
) -> PyResult<Option<Ref<Match>>> {
    this.next_match(t, &Walk::new(t, this, string, first, end)?, Placement::AtStart)
}

/// Match the whole string. The result is a Match, or None.
#[method(Pattern, "fullmatch(self, /, string, pos=0, endpos=sys.maxsize)")]
fn match_whole(
    t: &Thread,
    this: &Pattern,
    string: &Value,
    first: isize,
    end: Option<isize>,
) -> PyResult<Option<Ref<Match>>> {
    this.next_match(t, &Walk::new(t, this, string, first, end)?, Placement::Whole)
}

/// Find the first match anywhere in the string. The result is a Match, or None.
#[method(Pattern, "search(self, /, string, pos=0, endpos=sys.maxsize)")]
fn search(
    t: &Thread,
    this: &Pattern,
    string: &Value,
    first: isize,
    end: Option<isize>,
) -> PyResult<Option<Ref<Match>>> {
    this.next_match(t, &Walk::new(t, this, string, first, end)?, Placement::Anywhere)
}

/// List the matches that do not overlap: each as its text, as its one group, or as a tuple of its groups.
#[method(Pattern, "findall(self, /, string, pos=0, endpos=sys.maxsize)")]
fn find_all(t: &Thread, this: &Pattern, string: &Value, first: isize, end: Option<isize>) -> PyResult<Ref<List>> {
    let (walk, found) = (Walk::new(t, this, string, first, end)?, List::new());
    let read = |captures: Captures| {
        let group = |number| walk.subject.slice(captures.span(number).unwrap_or_default());
        if this.groups <= 1 { group(this.groups) } else { Tuple::from_fn(this.groups, |at| group(at + 1)).into() }
    };
    while let Some(item) = walk.step(t, this, Placement::Anywhere, read)? {
        found.try_push(t, item)?;
    }
    Ok(found)
}

/// List the pieces of the string between matches, with the groups of each match between them.
///
/// Unless maxsplit is zero, no more than that many matches are used.
#[method(Pattern, "split(self, /, string, maxsplit=0)")]
fn split(t: &Thread, this: &Pattern, string: &Value, most: isize) -> PyResult<Ref<List>> {
    let (walk, pieces, mut piece_start) = (Walk::whole(t, this, string)?, List::new(), 0);
    let mut read = |captures: Captures| {
        let (start, end) = captures.whole();
        pieces.try_push(t, walk.subject.slice((std::mem::replace(&mut piece_start, end), start)))?;
        let mut groups = (1..=this.groups).map(|number| captures.span(number).map(|span| walk.subject.slice(span)));
        groups.try_for_each(|group| pieces.try_push(t, group.into()))
    };
    for _ in 0..if most == 0 { isize::MAX } else { most } {
        if walk.step(t, this, Placement::Anywhere, &mut read)?.transpose()?.is_none() {
            break;
        }
    }
    pieces.try_push(t, walk.subject.slice((piece_start, walk.end)))?;
    Ok(pieces)
}

/// The text that the pattern was compiled from.
#[getter(Pattern, "pattern")]
fn source(this: &Pattern) -> Value {
    this.source.clone()
}

/// The flags given when compiling, together with those inside the pattern.
#[getter(Pattern, "flags")]
fn flags(this: &Pattern) -> i32 {
    this.flags
}

/// How many capturing groups there are.
#[getter(Pattern, "groups")]
fn groups(this: &Pattern) -> usize {
    this.groups
}

/// The number of each named group.
#[getter(Pattern, "groupindex")]
fn group_index(this: &Pattern) -> Value {
    if this.numbers.is_empty() { Dict::new().into() } else { MappingProxy::new(this.numbers.to_value()).into() }
}

#[slot(Pattern, repr)]
fn repr(t: &Thread, this: &Pattern) -> PyResult {
    let is_implied = this.is_bytes == Some(false) && this.flags & (LOCALE | UNICODE | ASCII) == UNICODE;
    let mut flags = if is_implied { this.flags & !UNICODE } else { this.flags };
    let (mut out, mut separator) = (TextBuf::from("re.compile("), ", ");
    push_short_repr(t, &mut out, &this.source, 200)?;
    for (flag, name) in FLAG_NAMES {
        if flags & flag != 0 {
            let _ = write!(out, "{}re.{name}", std::mem::replace(&mut separator, "|"));
            flags &= !flag;
        }
    }
    if flags != 0 {
        let _ = write!(out, "{separator}{flags:#x}");
    }
    out.push_char(')');
    Ok(out.into())
}

#[slot(Pattern, hash)]
fn hash(t: &Thread, this: &Pattern) -> PyResult<i64> {
    let mut hasher = Hasher::default();
    hasher.add(ops::hash(t, &this.source)?);
    hasher.add(this.flags.into());
    Ok(hasher.finish_with_length(this.groups))
}

#[slot(Pattern, compare)]
fn compare(t: &Thread, this: &Pattern, other: &Value, op: Comparison) -> PyResult {
    let Some(other) = other.downcast_exact::<Pattern>().filter(|_| op.is_equality()) else {
        return Ok(Value::not_implemented());
    };
    let is_equal = (this.flags, this.is_bytes, this.groups) == (other.flags, other.is_bytes, other.groups)
        && (this.code.is_empty() || other.code.is_empty() || this.code == other.code)
        && ops::same_or_equal(t, &this.source, &other.source)?;
    Ok((is_equal == (op == Comparison::Eq)).into())
}

#[method(Pattern, "__copy__(self, /)")]
#[method(Match, "__copy__(self, /)")]
fn copy(this: &Value) -> Value {
    this.clone()
}

#[method(Pattern, "__deepcopy__(self, memo, /)")]
#[method(Match, "__deepcopy__(self, memo, /)")]
fn deep_copy(this: &Value, _memo: &Value) -> Value {
    this.clone()
}
