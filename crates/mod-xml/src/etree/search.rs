//! Finding elements and text in a tree. A plain tag is looked for here, and a path is left to `ElementPath`.

use super::element::Element;
use std::cell::RefCell;
use taipan_core::import;
use taipan_core::prelude::*;

/// Whether a path is no more than the name of a child, which may start with a namespace in braces.
fn is_plain_tag(path: &Value, namespaces: Option<&Value>) -> bool {
    let text = match (path.downcast::<Str>(), path.downcast::<Bytes>()) {
        _ if namespaces.is_some() => return false,
        (Some(text), _) => text.as_text(),
        (_, Some(bytes)) => Text::Latin1(bytes.as_slice()),
        _ => return false,
    };
    let is_any_namespace =
        text.has_at(0, b'{') && (text.has_at(1, b'}') || (text.has_at(1, b'*') && text.has_at(2, b'}')));
    let mut is_in_braces = false;
    !is_any_namespace
        && text.chars().all(|code| match u8::try_from(code) {
            Ok(brace @ (b'{' | b'}')) => {
                is_in_braces = brace == b'{';
                true
            }
            Ok(b'/' | b'*' | b'[' | b'@' | b'.') => is_in_braces,
            _ => true,
        })
}

fn follow_path(t: &Thread, function: &Str, arguments: &[Value]) -> PyResult {
    let name = intern!("xml.etree.ElementPath");
    let module = import::loaded(t, name)?.map_or_else(|| import::import_module(t, name), Ok)?;
    ops::call_method(t, &module, function, Args::new(arguments))
}

impl Element {
    #[inline(always)]
    fn has_tag(&self, t: &Thread, wanted: &Value) -> PyResult<bool> {
        let tag = self.tag.get();
        match tag.downcast_exact::<Str>().zip(wanted.downcast_exact::<Str>()) {
            Some((tag, wanted)) => Ok(tag == wanted),
            None => ops::same_or_equal(t, &tag, wanted),
        }
    }

    #[inline]
    fn children_tagged(&self, t: &Thread, tag: &Value) -> impl Iterator<Item = PyResult<Ref<Self>>> {
        self.each_child().filter_map(move |child| child.has_tag(t, tag).map(|has| has.then_some(child)).transpose())
    }
}

/// Give the first element that a tag or a path matches, or None.
#[method(Element, "find(self, /, path, namespaces=None)")]
fn find(t: &Thread, this: &Element, path: &Value, namespaces: Option<&Value>) -> PyResult {
    if !is_plain_tag(path, namespaces) {
        return follow_path(t, intern!("find"), &[this.into(), path.into(), namespaces.into()]);
    }
    this.children_tagged(t, path).next().transpose().map(Value::from)
}

/// Give the text of the first element that a tag or a path matches, which is empty if it has none, or the default.
#[method(Element, "findtext(self, /, path, default=None, namespaces=None)")]
fn find_text(
    t: &Thread,
    this: &Element,
    path: &Value,
    default: Option<&Value>,
    namespaces: Option<&Value>,
) -> PyResult {
    if !is_plain_tag(path, namespaces) {
        return follow_path(t, intern!("findtext"), &[this.into(), path.into(), default.into(), namespaces.into()]);
    }
    Ok(match this.children_tagged(t, path).next().transpose()?.map(|child| child.text.get()) {
        None => default.into(),
        Some(none) if none.is_none() => Str::empty().into(),
        Some(text) => text,
    })
}

/// List the elements that a tag or a path matches.
#[method(Element, "findall(self, /, path, namespaces=None)")]
fn find_all(t: &Thread, this: &Element, path: &Value, namespaces: Option<&Value>) -> PyResult {
    if !is_plain_tag(path, namespaces) {
        return follow_path(t, intern!("findall"), &[this.into(), path.into(), namespaces.into()]);
    }
    let found = List::new();
    this.children_tagged(t, path).try_for_each(|child| found.try_push(t, child?.into()))?;
    Ok(found.into())
}

/// Iterate over the elements that a tag or a path matches.
#[method(Element, "iterfind(self, /, path, namespaces=None)")]
fn find_lazily(t: &Thread, this: &Element, path: &Value, namespaces: Option<&Value>) -> PyResult {
    follow_path(t, intern!("iterfind"), &[this.into(), path.into(), namespaces.into()])
}

/// Walks a tree in the order of its document.
#[class("_elementtree._element_iterator")]
struct Walk {
    header: Header,
    /// The root until it has been entered.
    root: Field<Option<Ref<Element>>>,
    /// The elements that have been entered and not left, each with the index of its next child.
    open: RefCell<Vec<(Ref<Element>, usize)>>,
    tag: Option<Value>,
    yields_text: bool,
}

enum Step {
    Entered(Ref<Element>),
    /// Never the root.
    Left(Ref<Element>),
}

impl Walk {
    fn new(root: &Element, tag: Option<Value>, yields_text: bool) -> Ref<Self> {
        let root = Field::new(Some(root.to_ref()));
        Self { header: Header::new(), root, open: RefCell::default(), tag, yields_text }.allocate()
    }

    /// The next child from `index` on, but for leaves that are plainly not wanted.
    #[inline(always)]
    fn next_child(&self, parent: &Element, index: &mut usize) -> Option<Ref<Element>> {
        let (children, wanted) = (parent.children.get()?, self.tag.as_ref().and_then(Value::downcast_exact::<Str>));
        loop {
            let child = children.get(*index)?.into_ref::<Element>().ok()?;
            *index += 1;
            let differs = |wanted: &Str| child.tag.get().downcast_exact::<Str>().is_some_and(|tag| tag != wanted);
            if child.children.is_set() || !wanted.is_some_and(differs) {
                return Some(child);
            }
        }
    }

    #[inline(always)]
    fn step(&self) -> Option<Step> {
        let mut open = self.open.borrow_mut();
        let next = match open.last_mut() {
            Some((parent, index)) => self.next_child(parent, index),
            None => self.root.take(),
        };
        if let Some(element) = next {
            open.push((element.clone(), 0));
            return Some(Step::Entered(element));
        }
        let ((left, _), was_root) = (open.pop()?, open.is_empty());
        // Dropping the root may run Python.
        drop(open);
        (!was_root).then_some(Step::Left(left))
    }
}

#[slot(Walk, iter)]
fn iter_walk(this: &Value) -> Value {
    this.clone()
}

#[slot(Walk, next)]
fn next(t: &Thread, this: &Walk) -> PyResult<Option<Value>> {
    let is_markup = |tag: Value| !tag.is_none() && !tag.is_instance::<Str>();
    while let Some(step) = this.step() {
        let text = match (step, this.yields_text) {
            (Step::Entered(element), false) if this.tag.as_ref().map_or(Ok(true), |tag| element.has_tag(t, tag))? => {
                return Ok(Some(element.into()));
            }
            (Step::Entered(element), true) if !is_markup(element.tag.get()) => element.text.get(),
            (Step::Left(element), true) => element.tail.get(),
            _ => continue,
        };
        if !text.is_none()
            && text.downcast_exact::<Str>().map_or_else(|| ops::truth(t, &text), |text| Ok(!text.is_empty()))?
        {
            return Ok(Some(text));
        }
    }
    Ok(None)
}

/// Iterate over this element and all below it, or over those of them that have a tag.
#[method(Element, "iter(self, /, tag=None)")]
fn iter(this: &Element, tag: Option<&Value>) -> Ref<Walk> {
    let is_wildcard = |tag: &Value| {
        tag.downcast::<Str>().is_some_and(|tag| tag.equals("*")) || tag.downcast().map(Bytes::as_slice) == Some(b"*")
    };
    Walk::new(this, tag.filter(|tag| !is_wildcard(tag)).cloned(), false)
}

/// Iterate over all the text inside this element.
#[method(Element, "itertext(self, /)")]
fn iter_text(this: &Element) -> Ref<Walk> {
    Walk::new(this, None, true)
}
