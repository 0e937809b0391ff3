//! The class `Element`: its fields, its attributes, and its children as a sequence.

use super::ELEMENT_TREE;
use taipan_core::Slice;
use taipan_core::list::{ListIterator, SequenceIterator};
use taipan_core::native::plural;
use taipan_core::prelude::*;

/// An XML element: a tag, attributes, the text before its first child, its children, and the text after it.
#[class("xml.etree.ElementTree.Element", subclassable, weakref)]
pub struct Element {
    header: Header,
    pub tag: Field,
    pub text: Field,
    pub tail: Field,
    /// This and the list are made on first use, since most elements need only one of them.
    pub attributes: Field<Option<Ref<Dict>>>,
    pub children: Field<Option<Ref<List>>>,
}

impl Element {
    #[inline]
    fn payload(tag: Value, attributes: Option<Ref<Dict>>) -> Self {
        let (text, tail, children) = Default::default();
        Self { header: Header::new(), tag: Field::new(tag), text, tail, attributes: Field::new(attributes), children }
    }

    #[inline]
    pub fn new(tag: Value, attributes: Option<Ref<Dict>>) -> Ref<Self> {
        Self::payload(tag, attributes).allocate()
    }

    /// `value`, if it may be a child.
    #[inline]
    pub fn expect<'a>(t: &Thread, value: &'a Value) -> PyResult<&'a Self> {
        value.downcast().ok_or_else(|| error!(t, TypeError, "expected an Element, not \"{}\"", value.type_name()))
    }

    #[inline]
    fn attribute_dict(&self) -> Ref<Dict> {
        get_or_make(&self.attributes, Dict::new)
    }

    #[inline]
    pub fn child_list(&self) -> Ref<List> {
        get_or_make(&self.children, List::new)
    }

    #[inline]
    fn len(&self) -> usize {
        self.children.get().map_or(0, |children| children.len())
    }

    #[inline(always)]
    pub fn child(&self, index: usize) -> Option<Ref<Self>> {
        self.children.get()?.get(index)?.into_ref().ok()
    }

    /// Safe while the children change.
    #[inline(always)]
    pub fn each_child(&self) -> impl Iterator<Item = Ref<Self>> + use<> {
        let children = self.children.get();
        (0..).map_while(move |index| children.as_ref()?.get(index)?.into_ref().ok())
    }

    /// The position that an index, which may count from the end, stands for.
    #[inline]
    fn position(&self, t: &Thread, index: &Value) -> PyResult<Option<usize>> {
        if !number::has_index(index) {
            raise!(t, TypeError, "element indices must be integers");
        }
        let (index, len) = (number::to_index(t, index, exception::IndexError::static_type())?, self.len());
        Ok(usize::try_from(index).ok().or_else(|| len.checked_add_signed(index)).filter(|&position| position < len))
    }
}

#[inline]
fn get_or_make<T: Object>(field: &Field<Option<Ref<T>>>, make: fn() -> Ref<T>) -> Ref<T> {
    field.get().unwrap_or_else(|| {
        let made = make();
        field.set(Some(made.clone()));
        made
    })
}

/// `given` as a list of its own, if each item may be a child.
pub fn collect_children(t: &Thread, given: &Value, unless_iterable: &str) -> PyResult<Ref<List>> {
    if !ops::is_iterable(given) {
        raise!(t, TypeError, "{unless_iterable}");
    }
    let children = List::from_iterable(t, given)?;
    children.items().try_for_each(|child| Element::expect(t, &child).map(drop))?;
    Ok(children)
}

pub fn expect_attributes<'a>(t: &Thread, given: &'a Value) -> PyResult<&'a Dict> {
    given.downcast().ok_or_else(|| error!(t, TypeError, "attrib must be dict, not {}", given.type_name()))
}

/// Binds `(*leading, attrib={}, **extra)`, where the leading arguments cannot be named because attributes may be.
#[inline]
fn bind<'a, const N: usize>(t: &Thread, name: &str, args: Args<'a>) -> PyResult<(&'a [Value; N], Option<Ref<Dict>>)> {
    let count = args.positional().len();
    let (leading, given) = match args.positional().split_first_chunk() {
        Some((leading, [])) => (leading, None),
        Some((leading, [given])) => (leading, Some(given)),
        Some(_) => raise!(t, TypeError, "{name}() takes at most {} arguments ({count} given)", N + 1),
        None => raise!(t, TypeError, "{name}() takes at least {N} argument{} ({count} given)", plural(N)),
    };
    let named = args.keywords().get("attrib").filter(|_| given.is_none());
    let mut attributes = match (given, named) {
        (Some(given), _) => match given.downcast::<Dict>() {
            Some(given) => Some(given),
            None => raise!(t, TypeError, "{name}() argument {count} must be dict, not {}", given.type_name()),
        },
        (None, named) => named.map(|named| expect_attributes(t, named)).transpose()?,
    }
    .filter(|given| !given.is_empty())
    .map(Dict::copy);
    for (key, value) in args.keywords().filter(|(key, _)| named.is_none() || !key.equals("attrib")) {
        attributes.get_or_insert_with(Dict::new).set_str(key, value.clone());
    }
    Ok((leading, attributes))
}

#[slot(Element, new)]
fn new(class: &Type, _args: Args) -> Ref<Element> {
    Element::payload(Value::none(), None).allocate_as(class)
}

#[slot(Element, init)]
fn init(t: &Thread, this: &Element, args: Args) -> PyResult<()> {
    let ([tag], attributes) = bind(t, "Element", args)?;
    if attributes.is_some() {
        this.attributes.set(attributes);
    }
    this.tag.set(tag.clone());
    this.text.take();
    this.tail.take();
    Ok(())
}

#[slot(Element, construct)]
fn construct(t: &Thread, _class: &Type, args: Args) -> PyResult<Ref<Element>> {
    bind(t, "Element", args).map(|([tag], attributes)| Element::new(tag.clone(), attributes))
}

/// Make an element, and append it to `parent`.
#[function(ELEMENT_TREE, "SubElement(parent, tag, /, attrib={}, **extra)")]
fn sub_element(t: &Thread, args: Args) -> PyResult<Ref<Element>> {
    let ([parent, tag], attributes) = bind(t, "SubElement", args)?;
    let Some(parent) = parent.downcast::<Element>() else {
        raise!(
            t,
            TypeError,
            "SubElement() argument 1 must be xml.etree.ElementTree.Element, not {}",
            parent.type_name()
        );
    };
    let child = Element::new(tag.clone(), attributes);
    parent.child_list().try_push(t, child.to_value())?;
    Ok(child)
}

/// Make an element with a copy of the attributes.
#[method(Element, "makeelement(self, tag, attrib, /)")]
fn make_element(_this: &Element, tag: Value, attributes: &Dict) -> Ref<Element> {
    Element::new(tag, Some(attributes.copy()))
}

fn undeletable<'a>(t: &Thread, value: Option<&'a Value>) -> PyResult<&'a Value> {
    value.ok_or_else(|| error!(t, AttributeError, "can't delete element attribute"))
}

macro_rules! fields {
    ($($(#[doc = $doc:tt])* $field:ident $setter:ident $name:tt;)*) => {$(
        $(#[doc = $doc])*
        #[getter(Element, $name)]
        fn $field(this: &Element) -> Value {
            this.$field.get()
        }

        #[setter(Element, $name)]
        fn $setter(t: &Thread, this: &Element, value: Option<&Value>) -> PyResult<()> {
            undeletable(t, value).map(|value| this.$field.set(value.clone()))
        }
    )*};
}

fields! {
    /// The element's name.
    tag set_tag "tag";
    /// The text between the start tag and the next tag, or None.
    text set_text "text";
    /// The text between the end tag and the next tag, or None.
    tail set_tail "tail";
}

/// The dict of the element's attributes.
#[getter(Element, "attrib")]
fn attributes(this: &Element) -> Ref<Dict> {
    this.attribute_dict()
}

#[setter(Element, "attrib")]
fn set_attributes(t: &Thread, this: &Element, value: Option<&Value>) -> PyResult<()> {
    this.attributes.set(Some(expect_attributes(t, undeletable(t, value)?)?.to_ref()));
    Ok(())
}

/// Give an attribute's value, or the default.
#[method(Element, "get(self, /, key, default=None)")]
fn get(t: &Thread, this: &Element, key: &Value, default: Option<&Value>) -> PyResult {
    let found = this.attributes.get().map_or(Ok(None), |attributes| attributes.get(t, key))?;
    Ok(found.unwrap_or_else(|| default.into()))
}

/// Set an attribute.
#[method(Element, "set(self, key, value, /)")]
fn set(t: &Thread, this: &Element, key: Value, value: Value) -> PyResult<()> {
    this.attribute_dict().set(t, key, value)
}

fn list_attributes(this: &Element, item: impl Fn((Value, Value)) -> Value) -> Ref<List> {
    let Some(attributes) = this.attributes.get() else { return List::new() };
    let mut items = attributes.entries().map(item);
    List::from_fn(attributes.len(), |_| items.next().unwrap_or_default())
}

/// List the names of the attributes.
#[method(Element, "keys(self, /)")]
fn keys(this: &Element) -> Ref<List> {
    list_attributes(this, |(name, _)| name)
}

/// List the attributes as pairs of a name and a value.
#[method(Element, "items(self, /)")]
fn items(this: &Element) -> Ref<List> {
    list_attributes(this, Value::from)
}

/// Remove the children, the attributes, the text and the tail.
#[method(Element, "clear(self, /)")]
fn clear(this: &Element) {
    let _parts = (this.attributes.take(), this.text.take(), this.tail.take());
    // In place, so that whatever is walking the children sees it.
    this.children.get().inspect(|children| children.clear());
}

/// Add a child at the end.
#[method(Element, "append(self, subelement, /)")]
fn append(t: &Thread, this: &Element, child: Ref<Element>) -> PyResult<()> {
    this.child_list().try_push(t, child.into())
}

/// Add children at the end.
#[method(Element, "extend(self, elements, /)")]
fn extend(t: &Thread, this: &Element, children: &Value) -> PyResult<()> {
    let children = collect_children(t, children, "'elements' must be an iterable")?;
    this.child_list().extend(t, &children.into())
}

/// Add a child before an index.
#[method(Element, "insert(self, index, subelement, /)")]
fn insert(t: &Thread, this: &Element, index: isize, child: Ref<Element>) -> PyResult<()> {
    let position = usize::try_from(index).unwrap_or_else(|_| this.len().saturating_add_signed(index));
    this.child_list().try_insert(t, position.min(this.len()), child.into())
}

/// Remove the first child that equals the one given.
#[method(Element, "remove(self, subelement, /)")]
fn remove(t: &Thread, this: &Element, child: &Element) -> PyResult<()> {
    let children = this.child_list();
    let Some(position) = children.find(t, &child.as_value(), 0, usize::MAX)? else {
        raise!(t, ValueError, "Element.remove(x): element not found");
    };
    children.remove(position);
    Ok(())
}

#[slot(Element, iter)]
fn iter(this: &Element) -> Value {
    if this.is_exact() {
        ListIterator::new(this.child_list()).into()
    } else {
        SequenceIterator::new(this.into()).into()
    }
}

/// An element is iterable only as a sequence is, so programs must not see the quicker way.
#[class_init(Element)]
fn hide_iter(_t: &Thread, namespace: &Dict) -> PyResult<()> {
    namespace.remove_str(intern!("__iter__"));
    Ok(())
}

#[slot(Element, length)]
fn length(this: &Element) -> usize {
    this.len()
}

#[slot(Element, truth)]
fn truth(t: &Thread, this: &Element) -> PyResult<bool> {
    const WARNING: &str = "Testing an element's truth value will always return True in future versions.  \
        Use specific 'len(elem)' or 'elem is not None' test instead.";
    exception::warn(t, exception::DeprecationWarning::static_type(), WARNING, 1)?;
    Ok(this.len() != 0)
}

#[slot(Element, get_item)]
fn get_item(t: &Thread, this: &Element, key: &Value) -> PyResult {
    if let Some(slice) = key.downcast::<Slice>() {
        let bounds = slice.bounds(t)?;
        return this.child_list().slice(t, bounds).map(Value::from);
    }
    let child = this.position(t, key)?.and_then(|position| this.children.get()?.get(position));
    child.ok_or_else(|| error!(t, IndexError, "child index out of range"))
}

#[slot(Element, set_item)]
fn set_item(t: &Thread, this: &Element, key: &Value, value: Option<&Value>) -> PyResult<()> {
    if let Some(slice) = key.downcast::<Slice>() {
        let bounds = slice.bounds(t)?;
        let Some(value) = value else { return this.child_list().delete_slice(t, bounds) };
        let children = collect_children(t, value, "assignment expects an iterable")?;
        return this.child_list().assign_slice(t, bounds, &children.into());
    }
    let Some(position) = this.position(t, key)? else { raise!(t, IndexError, "child assignment index out of range") };
    match value {
        Some(child) => drop(this.child_list().replace(position, Element::expect(t, child)?.into())),
        None => drop(this.child_list().remove(position)),
    }
    Ok(())
}

#[slot(Element, repr)]
fn repr(t: &Thread, this: &Element) -> PyResult<String> {
    let Some(tag) = t.guarding_repr(&this.as_value(), || ops::repr(t, &this.tag.get())) else {
        raise!(t, RuntimeError, "reentrant call inside {}.__repr__", this.class().name());
    };
    Ok(format!("<Element {} at {:#x}>", tag?, this.as_value().word()))
}

#[method(Element, "__sizeof__(self, /)")]
fn size_in_bytes(this: &Element) -> usize {
    let list_size = |children: Ref<List>| size_of::<List>() + children.capacity() * size_of::<Value>();
    this.class().basic_size() + this.children.get().map_or(0, list_size)
}
