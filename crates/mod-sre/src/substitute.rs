//! Replacing matches, and the templates that say what with.

use crate::SRE;
use crate::matched::Match;
use crate::pattern::Pattern;
use crate::subject::{Subject, Walk};
use taipan_core::import;
use taipan_core::prelude::*;
use taipan_regex::{Captures, Placement};

/// Literal text with references to groups in it.
#[class("_sre.SRE_Template")]
pub struct Template {
    header: Header,
    head: Value,
    /// Each group, and the literal text that follows it.
    rest: Vec<(usize, Value)>,
}

/// Make a template from the list that re._parser produced: literals, with a group number between each two.
#[function(SRE, "template(pattern, items, /)")]
fn template(t: &Thread, _pattern: &Value, items: &List) -> PyResult<Ref<Template>> {
    let invalid = || error!(t, TypeError, "invalid template");
    let items = items.to_vec();
    let (head, rest) = items.split_first().filter(|(_, rest)| rest.len() % 2 == 0).ok_or_else(invalid)?;
    let rest = rest.chunks(2).map(|pair| {
        if !number::is_int(&pair[0]) {
            raise!(t, TypeError, "an integer is required");
        }
        Ok((usize::try_from(number::to_isize(t, &pair[0])?).map_err(|_| invalid())?, pair[1].clone()))
    });
    Ok(Template { header: Header::new(), head: head.clone(), rest: rest.collect::<PyResult<_>>()? }.allocate())
}

impl Template {
    /// Parses `source` through `re`'s cache, which needs a key that can be hashed.
    fn parse(t: &Thread, pattern: &Pattern, source: &Value) -> PyResult<Ref<Self>> {
        if let Some((_, template)) = pattern.template.get().filter(|(last, _)| last.is(source)) {
            return Ok(template);
        }
        let source = match t.catch::<exception::TypeError, _>(Subject::of(t, source))? {
            Some(text) => text.slice((0, text.text().len())),
            None => source.clone(),
        };
        let parsed = call!(t, &import::import_attribute(t, "re", "_compile_template")?, pattern, &source)?;
        let template = parsed.into_ref::<Self>().map_err(|other| {
            error!(t, RuntimeError, "the result of compiling a replacement string is {}", other.type_name())
        })?;
        if template.rest.iter().any(|&(group, _)| group > pattern.groups) {
            raise!(t, IndexError, "no such group");
        }
        pattern.template.set(Some((source, template.clone())));
        Ok(template)
    }

    fn expand(&self, t: &Thread, out: &mut Output, span_of: impl Fn(usize) -> Option<(usize, usize)>) -> PyResult<()> {
        out.push_value(t, &self.head)?;
        for (group, literal) in &self.rest {
            out.push_span(t, span_of(*group).unwrap_or_default())?;
            out.push_value(t, literal)?;
        }
        Ok(())
    }
}

/// A result of the same kind as the subject, under construction.
struct Output<'a> {
    subject: &'a Subject,
    text: TextBuf,
    /// Counted for the error about a piece of the wrong kind.
    pieces: usize,
}

impl<'a> Output<'a> {
    fn new(subject: &'a Subject) -> Self {
        Self { subject, text: TextBuf::new(), pieces: 0 }
    }

    #[inline]
    fn push(&mut self, t: &Thread, text: Text) -> PyResult<()> {
        if !text.is_empty() {
            self.text.try_reserve(text.len()).map_err(|_| exception::memory_error(t))?;
            self.text.push_text(text);
            self.pieces += 1;
        }
        Ok(())
    }

    fn push_span(&mut self, t: &Thread, span: (usize, usize)) -> PyResult<()> {
        self.push(t, self.subject.part(span))
    }

    fn push_value(&mut self, t: &Thread, piece: &Value) -> PyResult<()> {
        let is_bytes = self.subject.is_bytes();
        match t.catch::<exception::TypeError, _>(Subject::of(t, piece))? {
            Some(piece) if piece.is_bytes() == is_bytes => self.push(t, piece.text()),
            _ => {
                let expected = if is_bytes { "a bytes-like object" } else { "str instance" };
                raise!(t, TypeError, "sequence item {}: expected {expected}, {} found", self.pieces, piece.type_name())
            }
        }
    }

    fn finish(self) -> Value {
        self.subject.value_of(self.text.as_text())
    }
}

enum Replacement<'a> {
    Literal(&'a Value),
    Template(Ref<Template>),
    Function(&'a Value),
}

impl<'a> Replacement<'a> {
    fn of(t: &Thread, pattern: &Pattern, given: &'a Value) -> PyResult<Self> {
        if ops::is_callable(given) {
            return Ok(Self::Function(given));
        }
        match t.catch::<exception::TypeError, _>(Subject::of(t, given))? {
            Some(text) if text.text().chars().all(|code| code != u32::from('\\')) => Ok(Self::Literal(given)),
            _ => Template::parse(t, pattern, given).map(Self::Template),
        }
    }
}

/// Like sub, but the result is a pair of the new string and the number of replacements.
#[method(Pattern, "subn(self, /, repl, string, count=0)")]
fn substitute_counting(
    t: &Thread,
    this: &Pattern,
    given: &Value,
    string: &Value,
    most: isize,
) -> PyResult<(Value, isize)> {
    let replacement = Replacement::of(t, this, given)?;
    let walk = Walk::whole(t, this, string)?;
    let (mut out, mut copied, mut count) = (Output::new(&walk.subject), 0, 0);
    while most == 0 || count < most {
        // A function is called only once the engine's memory is free for it to use.
        let read = |captures: Captures| {
            let (start, end) = captures.whole();
            out.push_span(t, (std::mem::replace(&mut copied, end), start))?;
            match &replacement {
                Replacement::Literal(literal) => out.push_value(t, literal).map(|()| None),
                Replacement::Template(template) => {
                    template.expand(t, &mut out, |group| captures.span(group)).map(|()| None)
                }
                Replacement::Function(function) => Ok(Some((*function, Match::new(this, &walk, captures)))),
            }
        };
        let Some(call) = walk.step(t, this, Placement::Anywhere, read)?.transpose()? else { break };
        if let Some((function, found)) = call {
            call!(t, function, found)?.unless_none().map_or(Ok(()), |piece| out.push_value(t, piece))?;
        }
        count += 1;
    }
    if count == 0 {
        return Ok((walk.subject.slice((0, walk.end)), 0));
    }
    out.push_span(t, (copied, walk.end))?;
    Ok((out.finish(), count))
}

/// The string with each match replaced, or only the first count of them unless that is zero.
///
/// repl is a template with backslash escapes, or a function from a Match to the text that replaces it.
#[method(Pattern, "sub(self, /, repl, string, count=0)")]
fn substitute(t: &Thread, this: &Pattern, given: &Value, string: &Value, most: isize) -> PyResult {
    Ok(substitute_counting(t, this, given, string, most)?.0)
}

/// The template with its escapes and group references filled in, as sub does.
#[method(Match, "expand(self, /, template)")]
fn expand(t: &Thread, this: &Match, source: &Value) -> PyResult {
    let (template, subject) = (Template::parse(t, &this.pattern, source)?, Subject::of(t, &this.string)?);
    if template.rest.is_empty() {
        return Ok(template.head.clone());
    }
    let mut out = Output::new(&subject);
    template.expand(t, &mut out, |group| this.span(group))?;
    Ok(out.finish())
}
