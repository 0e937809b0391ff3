//! `re.Match`.

use crate::pattern::Pattern;
use crate::push_short_repr;
use crate::subject::{Subject, Walk};
use taipan_core::prelude::*;
use taipan_regex::{Captures, SavedCaptures};

/// Where a pattern and its groups matched.
#[class("re.Match", flag = NOT_A_SEQUENCE)]
pub struct Match {
    header: Header,
    pub pattern: Ref<Pattern>,
    pub string: Value,
    #[untraced]
    captures: SavedCaptures,
    first: usize,
    end: usize,
}

taipan_mod_typing::class_getitem!(Match);

#[class_init(Match)]
fn present_members(_t: &Thread, dict: &Dict) -> PyResult<()> {
    taipan_core::descriptor::present_as_members(dict, &["string", "re", "pos", "endpos"]);
    Ok(())
}

impl Match {
    pub fn new(pattern: &Pattern, walk: &Walk, captures: Captures) -> Ref<Self> {
        Self {
            header: Header::new(),
            pattern: pattern.to_ref(),
            string: walk.subject.object.clone(),
            captures: captures.save(),
            first: walk.first,
            end: walk.end,
        }
        .allocate()
    }

    /// Both are -1 for a group that took no part.
    #[inline]
    fn bounds_of(&self, group: usize) -> (isize, isize) {
        self.span(group).map_or((-1, -1), |(start, end)| (start as isize, end as isize))
    }

    #[inline]
    pub fn span(&self, group: usize) -> Option<(usize, usize)> {
        self.captures.get().span(group)
    }

    /// The number of the group that a number or a name stands for.
    #[inline]
    fn number_of(&self, t: &Thread, group: &Value) -> PyResult<usize> {
        let number = match group.as_small() {
            Some(number) => Some(number),
            None if number::has_index(group) => Some(number::to_isize_clamped(t, group)? as i64),
            None if self.pattern.numbers.is_empty() => None,
            None => self.pattern.numbers.get(t, group)?.as_ref().and_then(number::as_i64),
        };
        let number = number.map(|number| number as usize).filter(|&number| number <= self.pattern.groups);
        number.ok_or_else(|| error!(t, IndexError, "no such group"))
    }

    fn text_of(&self, subject: &Subject, group: usize, default: &Value) -> Value {
        self.span(group).map_or_else(|| default.clone(), |span| subject.slice(span))
    }
}

#[slot(Match, get_item)]
fn get_item(t: &Thread, this: &Match, group: &Value) -> PyResult {
    let group = this.number_of(t, group)?;
    match (this.string.downcast_exact::<Str>(), this.span(group)) {
        (Some(string), Some((start, end))) => Ok(string.slice(start..end).into()),
        _ => Ok(this.text_of(&Subject::of(t, &this.string)?, group, &Value::none())),
    }
}

/// The text of a group, given by number or name, or a tuple for several. Without any, the text of the whole match.
#[method(Match, "group(self, /, *groups)")]
fn group(t: &Thread, this: &Match, groups: &[Value]) -> PyResult {
    match groups {
        [] => get_item(t, this, &Value::small(0)),
        [only] => get_item(t, this, only),
        _ => Ok(Tuple::from_vec(groups.iter().map(|group| get_item(t, this, group)).collect::<PyResult<_>>()?).into()),
    }
}

/// A tuple of the text of every group, with default for those that took no part.
#[method(Match, "groups(self, /, default=None)")]
fn groups(t: &Thread, this: &Match, default: &Value) -> PyResult<Ref<Tuple>> {
    let subject = Subject::of(t, &this.string)?;
    Ok(Tuple::from_fn(this.pattern.groups, |at| this.text_of(&subject, at + 1, default)))
}

/// A dict of the text of every named group, with default for those that took no part.
#[method(Match, "groupdict(self, /, default=None)")]
fn group_dict(t: &Thread, this: &Match, default: &Value) -> PyResult<Ref<Dict>> {
    let (subject, texts) = (Subject::of(t, &this.string)?, Dict::with_capacity(this.pattern.numbers.len()));
    for (hash, name, number) in this.pattern.numbers.hashed_entries() {
        texts.set_hashed(t, name, hash, this.text_of(&subject, this.number_of(t, &number)?, default))?;
    }
    Ok(texts)
}

/// Where a group starts, or -1 if it took no part.
#[method(Match, "start(self, group=0, /)")]
fn start(t: &Thread, this: &Match, group: &Value) -> PyResult {
    Ok(this.bounds_of(this.number_of(t, group)?).0.into())
}

/// Where a group ends, or -1 if it took no part.
#[method(Match, "end(self, group=0, /)")]
fn end(t: &Thread, this: &Match, group: &Value) -> PyResult {
    Ok(this.bounds_of(this.number_of(t, group)?).1.into())
}

/// The start and end of a group.
#[method(Match, "span(self, group=0, /)")]
fn span(t: &Thread, this: &Match, group: &Value) -> PyResult {
    Ok(this.bounds_of(this.number_of(t, group)?).into())
}

/// The start and end of every group.
#[getter(Match, "regs")]
fn spans(this: &Match) -> Ref<Tuple> {
    Tuple::from_fn(this.pattern.groups + 1, |group| this.bounds_of(group).into())
}

/// The number of the group that closed last.
#[getter(Match, "lastindex")]
fn last_index(this: &Match) -> Option<usize> {
    this.captures.get().last_group()
}

/// The name of the group that closed last.
#[getter(Match, "lastgroup")]
fn last_group(this: &Match) -> Value {
    last_index(this).and_then(|group| this.pattern.names.get(group)).into()
}

/// The pattern that matched.
#[getter(Match, "re")]
fn pattern(this: &Match) -> Ref<Pattern> {
    this.pattern.clone()
}

/// The string that was searched.
#[getter(Match, "string")]
fn string(this: &Match) -> Value {
    this.string.clone()
}

/// Where the search began.
#[getter(Match, "pos")]
fn first(this: &Match) -> usize {
    this.first
}

/// Where the search had to stop.
#[getter(Match, "endpos")]
fn limit(this: &Match) -> usize {
    this.end
}

#[slot(Match, repr)]
fn repr(t: &Thread, this: &Match) -> PyResult {
    let (start, end) = this.span(0).unwrap_or_default();
    let mut out = TextBuf::from(format!("<re.Match object; span=({start}, {end}), match=").as_str());
    push_short_repr(t, &mut out, &group(t, this, &[])?, 50)?;
    out.push_char('>');
    Ok(out.into())
}
