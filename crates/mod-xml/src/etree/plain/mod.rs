//! A short cut for building the tree of a plain document: UTF-8, with ASCII names, and no DTD or processing instruction.
//!
//! It only ever succeeds or stops. A document that it does not finish goes to Expat from its start, so every error and
//! every other feature is Expat's. It must therefore accept nothing that Expat would refuse.

mod text;

use super::element::Element;
use std::ops::Range;
use taipan_core::prelude::*;
use text::{Context, Cursor};

const XML_NAMESPACE: &[u8] = b"http://www.w3.org/XML/1998/namespace";
const XMLNS_NAMESPACE: &[u8] = b"http://www.w3.org/2000/xmlns/";
/// Prefixes are searched one by one.
const MOST_BINDINGS: usize = 64;

/// A name as it is written, and the position of its colon.
type Name<'a> = (&'a [u8], Option<usize>);

struct Open {
    element: Ref<Element>,
    /// How much of `open_names` and `bindings` belongs to the elements around it.
    name_start: usize,
    outer_bindings: usize,
}

#[derive(Default)]
pub struct Reader {
    has_begun: bool,
    root: Option<Ref<Element>>,
    open: Vec<Open>,
    open_names: Vec<u8>,
    /// Prefixes and their namespaces, the innermost last. The default namespace has the empty prefix.
    bindings: Vec<(Vec<u8>, Vec<u8>)>,
    /// The element that has just ended, whose tail `text` is.
    closed: Option<Ref<Element>>,
    text: Vec<u8>,
    /// The attributes of the tag being read, with their names as parts of it.
    attributes: Vec<(Range<usize>, Option<usize>, Ref<Str>)>,
    scratch: Vec<u8>,
}

#[inline(always)]
fn string(t: &Thread, utf8: &[u8]) -> Option<Ref<Str>> {
    crate::decode(t, utf8).map_err(|_| t.clear_exception()).ok()
}

impl Reader {
    /// Reads as many whole tokens as it can, and gives the length of what is left.
    pub fn read(&mut self, t: &Thread, input: &[u8]) -> usize {
        let mut rest = Cursor(input);
        if !std::mem::replace(&mut self.has_begun, true) {
            rest.take(b"\xEF\xBB\xBF");
            rest = rest.after_declaration().unwrap_or(rest);
        }
        loop {
            let (mut ahead, text, bindings) = (rest, self.text.len(), self.bindings.len());
            if self.token(t, &mut ahead).is_none() {
                self.text.truncate(text);
                self.bindings.truncate(bindings);
                return rest.0.len();
            }
            rest = ahead;
        }
    }

    /// The root, if it has ended.
    pub fn finish(self) -> Option<Ref<Element>> {
        self.root.filter(|_| self.open.is_empty())
    }

    /// On failure this has changed nothing that matters, but for additions to `text` and `bindings`.
    #[inline(always)]
    fn token(&mut self, t: &Thread, input: &mut Cursor) -> Option<()> {
        let (is_inside, ahead) = (!self.open.is_empty(), input.0);
        match ahead {
            [b'<', b'/', ..] => self.end_tag(t, input),
            [b'<', b'!', ..] if input.take(b"<!--") => input.skip_comment(&mut self.scratch),
            [b'<', b'!', ..] if is_inside && input.take(b"<![CDATA[") => {
                input.read_text(Context::Section, &mut self.text)
            }
            [b'<', ..] if is_inside || self.root.is_none() => self.start_tag(t, input),
            [_, ..] if is_inside => input.read_text(Context::Content, &mut self.text),
            _ => input.skip_space().then_some(()),
        }
    }

    /// Gives the pending text to its element.
    #[inline(always)]
    fn flush(&mut self, t: &Thread) -> Option<()> {
        if !self.text.is_empty() {
            let field = match &self.closed {
                Some(element) => &element.tail,
                None => &self.open.last()?.element.text,
            };
            field.set(string(t, &self.text)?.into());
            self.text.clear();
        }
        Some(())
    }

    fn end_tag(&mut self, t: &Thread, input: &mut Cursor) -> Option<()> {
        let name = &self.open_names[self.open.last()?.name_start..];
        (input.take(b"</") && input.name()?.0 == name).then_some(())?;
        input.skip_space();
        input.take(b">").then(|| self.flush(t))??;
        let Open { element, name_start, outer_bindings } = self.open.pop()?;
        self.open_names.truncate(name_start);
        self.bindings.truncate(outer_bindings);
        self.closed = Some(element);
        Some(())
    }

    fn start_tag(&mut self, t: &Thread, input: &mut Cursor) -> Option<()> {
        let (outer_bindings, source) = (self.bindings.len(), input.0);
        input.take(b"<");
        let name = input.name()?;
        let is_empty = self.read_attributes(t, source, input)?;
        let tag = self.qualify(name, true)?;
        let element = Element::new(tag.into(), self.collect_attributes(source)?);
        self.flush(t)?;
        match self.open.last() {
            Some(parent) => parent.element.child_list().push(element.to_value()),
            None => self.root = Some(element.clone()),
        }
        if is_empty {
            self.bindings.truncate(outer_bindings);
            self.closed = Some(element);
        } else {
            self.open.push(Open { element, name_start: self.open_names.len(), outer_bindings });
            self.open_names.extend_from_slice(name.0);
            self.closed = None;
        }
        Some(())
    }

    /// Reads to the end of the tag that `source` starts with, and says whether that also ends the element.
    #[inline(always)]
    fn read_attributes(&mut self, t: &Thread, source: &[u8], input: &mut Cursor) -> Option<bool> {
        let outer_bindings = self.bindings.len();
        self.attributes.clear();
        loop {
            let is_spaced = input.skip_space();
            if input.take(b">") {
                return Some(false);
            } else if input.take(b"/>") {
                return Some(true);
            }
            let start = source.len() - input.0.len();
            let (name, colon) = input.name().filter(|_| is_spaced)?;
            self.scratch.clear();
            input.read_value(&mut self.scratch)?;
            match name.strip_prefix(b"xmlns") {
                Some(prefix @ [] | [b':', prefix @ ..]) => self.bind(prefix, outer_bindings)?,
                _ => self.attributes.push((start..start + name.len(), colon, string(t, &self.scratch)?)),
            }
        }
    }

    /// Binds `prefix` to the namespace in `scratch`.
    fn bind(&mut self, prefix: &[u8], outer_bindings: usize) -> Option<()> {
        let namespace = &self.scratch[..];
        let is_plain = namespace.iter().all(|&byte| byte.is_ascii_graphic() && byte != b'}')
            && ![XML_NAMESPACE, XMLNS_NAMESPACE].contains(&namespace)
            && !prefix.starts_with(b"xml")
            && (prefix.is_empty() || !namespace.is_empty())
            && self.bindings.len() < MOST_BINDINGS
            && self.bindings[outer_bindings..].iter().all(|(bound, _)| **bound != *prefix);
        is_plain.then(|| self.bindings.push((prefix.into(), namespace.into())))
    }

    /// A name as `{namespace}local`. The default namespace is only for tags.
    #[inline(always)]
    fn qualify(&mut self, (name, colon): Name, is_tag: bool) -> Option<Ref<Str>> {
        let bound = |prefix: &[u8]| self.bindings.iter().rfind(|(bound, _)| **bound == *prefix).map(|(_, to)| &**to);
        let (namespace, local) = match colon {
            Some(_) if let Some(local) = name.strip_prefix(b"xml:") => (XML_NAMESPACE, local),
            Some(colon) => (bound(&name[..colon])?, &name[colon + 1..]),
            None if is_tag && let Some(default @ [_, ..]) = bound(b"") => (default, name),
            None => return Some(Str::recurring(Text::Latin1(name))),
        };
        self.scratch.clear();
        [b"{", namespace, b"}", local].iter().for_each(|part| self.scratch.extend_from_slice(part));
        Some(Str::recurring(Text::Latin1(&self.scratch)))
    }

    #[inline(always)]
    fn collect_attributes(&mut self, source: &[u8]) -> Option<Option<Ref<Dict>>> {
        let count @ 1.. = self.attributes.len() else { return Some(None) };
        let (dict, mut attributes) = (Dict::with_capacity(count), std::mem::take(&mut self.attributes));
        for (place, colon, value) in attributes.drain(..) {
            dict.set_str(&*self.qualify((&source[place], colon), false)?, value.into());
        }
        self.attributes = attributes;
        (dict.len() == count).then_some(Some(dict))
    }
}
