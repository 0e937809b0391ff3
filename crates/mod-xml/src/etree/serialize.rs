//! A short cut for writing a tree as XML. It declines any tree that holds more than plain elements and strings, and
//! leaves that to `ElementTree`'s own serializer.

use super::ELEMENT_TREE;
use super::element::Element;
use taipan_core::prelude::*;
use taipan_text::{Unit, with_units};

/// Deeper trees are left to the serializer that the recursion limit applies to.
const DEEPEST: usize = 200;

/// Why the short cut does not apply. It is never an exception.
struct Declined;

/// The two tags that are not names.
#[derive(Clone, Copy)]
struct Markup<'a> {
    comment: &'a Value,
    instruction: &'a Value,
}

impl Markup<'_> {
    fn brackets(self, tag: &Value) -> Option<[&'static str; 2]> {
        let pairs = [(self.comment, ["<!--", "-->"]), (self.instruction, ["<?", "?>"])];
        pairs.into_iter().find(|(special, _)| special.is(tag)).map(|(_, brackets)| brackets)
    }
}

#[inline(always)]
fn string(value: &Value) -> Result<&Str, Declined> {
    value.downcast_exact().ok_or(Declined)
}

/// Adds the tags and the names of attributes to `names`, in the order of the document.
fn gather_names(element: &Element, markup: Markup, names: &Dict, depth: usize) -> Result<(), Declined> {
    let add = |name: &Value| {
        let name = string(name)?;
        if names.get_str(name).is_none() {
            names.set_str(name, Value::none());
        }
        Ok(())
    };
    let (tag, attributes) = (element.tag.get(), element.attributes.get());
    if depth > DEEPEST || !element.is_exact() || attributes.as_ref().is_some_and(|attributes| !attributes.is_exact()) {
        return Err(Declined);
    }
    if markup.brackets(&tag).is_none() {
        add(&tag)?;
    } else if element.child(0).is_some() || attributes.as_ref().is_some_and(|attributes| !attributes.is_empty()) {
        return Err(Declined);
    }
    if let Some(attributes) = attributes {
        attributes.entries().try_for_each(|(name, _)| add(&name))?;
    }
    element.each_child().try_for_each(|child| gather_names(&child, markup, names, depth + 1))
}

struct Writer<'a> {
    out: TextBuf,
    markup: Markup<'a>,
    /// How each name is spelled, with its prefix.
    spellings: &'a Dict,
    shortens_empty: bool,
}

impl Writer<'_> {
    #[inline(always)]
    fn name(&mut self, name: &Value) -> Result<Value, Declined> {
        let spelling = self.spellings.get_str(string(name)?).ok_or(Declined)?;
        self.out.push_text(string(&spelling)?.as_text());
        Ok(spelling)
    }

    #[inline(always)]
    fn text(&mut self, text: &Value) -> Result<(), Declined> {
        text.unless_none().map_or(Ok(()), |text| self.escaped::<false>(text))
    }

    fn escaped<const IS_QUOTED: bool>(&mut self, text: &Value) -> Result<(), Declined> {
        let text = string(text)?.as_text();
        self.out.try_reserve(text.len() + 64).map_err(|_| Declined)?;
        with_units!(text, |units| escape::<_, IS_QUOTED>(&mut self.out, units));
        Ok(())
    }

    fn value(&mut self, value: &Value) -> Result<(), Declined> {
        self.out.push_latin1(b"=\"");
        self.escaped::<true>(value).map(|()| self.out.push_char('"'))
    }

    /// `namespaces` are pairs of a prefix and an address, which the element declares.
    fn element(&mut self, element: &Element, namespaces: &[(Ref<Str>, Value)], depth: usize) -> Result<(), Declined> {
        let (tag, text) = (element.tag.get(), element.text.get());
        if let Some([opener, closer]) = self.markup.brackets(&tag) {
            self.out.push_str(opener);
            self.out.push_text(string(&text)?.as_text());
            self.out.push_str(closer);
            return self.text(&element.tail.get());
        }
        self.out.push_char('<');
        let spelling = self.name(&tag)?;
        for (prefix, address) in namespaces {
            self.out.push_str(if prefix.is_empty() { " xmlns" } else { " xmlns:" });
            self.out.push_text(prefix.as_text());
            self.value(address)?;
        }
        if let Some(attributes) = element.attributes.get() {
            for (name, value) in attributes.entries() {
                self.out.push_char(' ');
                self.name(&name)?;
                self.value(&value)?;
            }
        }
        if self.shortens_empty && element.child(0).is_none() && (text.is_none() || string(&text)?.is_empty()) {
            self.out.push_latin1(b" />");
        } else if depth <= DEEPEST {
            self.out.push_char('>');
            self.text(&text)?;
            element.each_child().try_for_each(|child| self.element(&child, &[], depth + 1))?;
            self.out.push_latin1(b"</");
            self.out.push_text(string(&spelling)?.as_text());
            self.out.push_char('>');
        } else {
            return Err(Declined);
        }
        self.text(&element.tail.get())
    }
}

#[inline(always)]
fn escape<U: Unit, const IS_QUOTED: bool>(out: &mut TextBuf, units: &[U]) {
    let mut written = 0;
    for (at, unit) in units.iter().enumerate().filter(|(_, unit)| unit.code() <= u32::from(b'>')) {
        let entity = match unit.code() as u8 {
            b'&' => "&amp;",
            b'<' => "&lt;",
            b'>' => "&gt;",
            b'"' if IS_QUOTED => "&quot;",
            b'\t' if IS_QUOTED => "&#09;",
            b'\n' if IS_QUOTED => "&#10;",
            b'\r' if IS_QUOTED => "&#13;",
            _ => continue,
        };
        out.push_text(U::text(&units[written..at]));
        out.push_latin1(entity.as_bytes());
        written = at + 1;
    }
    out.push_text(U::text(&units[written..]));
}

/// Give a tree as XML, or None if it holds more than plain elements and strings.
///
/// `qualify` is given a tree with the same names, and gives the spelling of each and the prefix of each namespace.
#[function(ELEMENT_TREE, "_serialize_plain(root, qualify, comment, pi, short_empty_elements, /)")]
fn serialize(
    t: &Thread,
    root: &Value,
    qualify: &Value,
    comment: &Value,
    instruction: &Value,
    shortens_empty: bool,
) -> PyResult {
    let (markup, names) = (Markup { comment, instruction }, Dict::new());
    let Some(root) = root.downcast().filter(|root| gather_names(root, markup, &names, 0).is_ok()) else {
        return Ok(Value::none());
    };
    let answer = call!(t, qualify, Element::new(Value::none(), Some(names)))?;
    let Some([spellings, prefixes]) = answer.downcast().map(Tuple::as_slice) else { return Ok(Value::none()) };
    let Some((spellings, prefixes)) = spellings.downcast().zip(prefixes.downcast::<Dict>()) else {
        return Ok(Value::none());
    };
    let namespaces = prefixes.entries().map(|(address, prefix)| Some((prefix.into_ref::<Str>().ok()?, address)));
    let Some(mut namespaces) = namespaces.collect::<Option<Vec<_>>>() else { return Ok(Value::none()) };
    namespaces.sort_by(|(a, _), (b, _)| a.as_text().cmp(&b.as_text()));
    let mut writer = Writer { out: TextBuf::with_capacity(256), markup, spellings, shortens_empty };
    match writer.element(root, &namespaces, 0) {
        Ok(()) => Str::try_from_text(t, writer.out.as_text()).map(Value::from),
        Err(Declined) => Ok(Value::none()),
    }
}
