//! The class `TreeBuilder`. Its factories may make any objects, but real elements are joined without calls.

use super::element::Element;
use super::{ELEMENT_TREE, ParseError};
use crate::decode;
use std::cell::{Cell, RefCell};
use taipan_core::prelude::*;

static DEFAULT_COMMENT_FACTORY: PerInterpreter<Field<Option<Value>>> = PerInterpreter::new(Field::empty);
static DEFAULT_INSTRUCTION_FACTORY: PerInterpreter<Field<Option<Value>>> = PerInterpreter::new(Field::empty);

/// Builds a tree of elements from a sequence of calls to start, data and end.
#[class("xml.etree.ElementTree.TreeBuilder", subclassable)]
#[derive(Default)]
pub struct TreeBuilder {
    header: Header,
    element_factory: Field<Option<Value>>,
    comments: Markup,
    instructions: Markup,
    root: Field<Option<Value>>,
    open: RefCell<Vec<Value>>,
    /// The node that the pending text belongs to.
    last: Field<Option<Value>>,
    is_tail: Cell<bool>,
    /// The pending text is these objects, and then the parser's UTF-8.
    pieces: RefCell<Vec<Value>>,
    utf8: RefCell<Vec<u8>>,
}

/// What becomes of comments, or of processing instructions.
#[derive(Default, Trace)]
struct Markup {
    factory: Field<Option<Value>>,
    is_inserted: Cell<bool>,
}

fn attach(t: &Thread, parent: &Value, child: &Value) -> PyResult<()> {
    match parent.downcast_exact::<Element>() {
        Some(parent) => parent.child_list().try_push(t, Element::expect(t, child)?.into()),
        None => call_method!(t, parent, "append", child).map(drop),
    }
}

/// `earlier + text`. There is earlier text where a comment was dropped.
#[inline]
fn extended(t: &Thread, earlier: Value, text: Value) -> PyResult {
    if earlier.is_none() {
        return Ok(text);
    }
    match text.downcast_exact::<Str>() {
        Some(text) if earlier.is_exactly::<Str>() => {
            earlier.into_ref().map_or_else(Ok, |earlier| Str::append(t, earlier, text).map(Value::from))
        }
        _ => ops::add(t, &earlier, &text),
    }
}

impl TreeBuilder {
    pub fn new() -> Ref<Self> {
        let builder = Self::default().allocate();
        builder.use_factories(None, None);
        builder
    }

    fn use_factories(&self, for_comments: Option<Value>, for_instructions: Option<Value>) {
        self.comments.factory.set(for_comments.or_else(|| DEFAULT_COMMENT_FACTORY.get()));
        self.instructions.factory.set(for_instructions.or_else(|| DEFAULT_INSTRUCTION_FACTORY.get()));
    }

    #[inline]
    pub fn add_utf8(&self, text: &[u8]) {
        if self.last.is_set() {
            self.utf8.borrow_mut().extend_from_slice(text);
        }
    }

    pub fn add_text(&self, t: &Thread, text: Value) -> PyResult<()> {
        if self.last.is_set() {
            let earlier = self.take_utf8(t)?;
            self.pieces.borrow_mut().extend(earlier.into_iter().chain([text]));
        }
        Ok(())
    }

    #[inline]
    fn take_utf8(&self, t: &Thread) -> PyResult<Option<Value>> {
        if self.utf8.borrow().is_empty() {
            return Ok(None);
        }
        let text = decode(t, &self.utf8.borrow());
        self.utf8.borrow_mut().clear();
        Ok(Some(text?.into()))
    }

    #[inline]
    fn take_text(&self, t: &Thread) -> PyResult<Option<Value>> {
        let parsed = self.take_utf8(t)?;
        if self.pieces.borrow().is_empty() {
            return Ok(parsed);
        }
        let mut pieces = self.pieces.take();
        pieces.extend(parsed);
        if pieces.len() == 1 {
            return Ok(pieces.pop());
        }
        call_method!(t, &Str::empty().as_value(), "join", List::from_vec(pieces)).map(Some)
    }

    /// Gives the pending text to its node.
    fn flush(&self, t: &Thread) -> PyResult<()> {
        let Some(text) = self.take_text(t)? else { return Ok(()) };
        let Some(node) = self.last.get() else { return Ok(()) };
        if let Some(element) = node.downcast_exact::<Element>() {
            let field = if self.is_tail.get() { &element.tail } else { &element.text };
            return extended(t, field.take(), text).map(|text| field.set(text));
        }
        let name = if self.is_tail.get() { intern!("tail") } else { intern!("text") };
        ops::set_attribute(t, &node, name, &extended(t, ops::get_attribute(t, &node, name)?, text)?)
    }

    #[inline]
    fn innermost(&self) -> Option<Value> {
        self.open.borrow().last().cloned()
    }

    #[inline]
    fn continue_at(&self, node: &Value, is_tail: bool) {
        self.is_tail.set(is_tail);
        self.last.set(Some(node.clone()));
    }

    pub fn start(&self, t: &Thread, tag: Value, attributes: Option<Ref<Dict>>) -> PyResult {
        self.flush(t)?;
        let node = match self.element_factory.get() {
            Some(factory) => call!(t, &factory, tag, attributes.unwrap_or_else(Dict::new))?,
            None => Element::new(tag, attributes).into(),
        };
        match self.innermost() {
            Some(parent) => attach(t, &parent, &node)?,
            None if self.root.is_set() => {
                raise!(t, class = ParseError::static_type(), "multiple elements on top level")
            }
            None => self.root.set(Some(node.clone())),
        }
        self.open.borrow_mut().push(node.clone());
        self.continue_at(&node, false);
        Ok(node)
    }

    pub fn end(&self, t: &Thread) -> PyResult {
        self.flush(t)?;
        let node = self.open.borrow_mut().pop();
        node.inspect(|node| self.continue_at(node, true)).ok_or_else(|| error!(t, IndexError, "pop from empty stack"))
    }

    pub fn comment(&self, t: &Thread, text: Value) -> PyResult {
        Ok(self.add_markup(t, &self.comments, std::slice::from_ref(&text))?.unwrap_or(text))
    }

    pub fn instruction(&self, t: &Thread, parts: [Value; 2]) -> PyResult {
        Ok(self.add_markup(t, &self.instructions, &parts)?.unwrap_or_else(|| Tuple::from_array(parts).into()))
    }

    fn add_markup(&self, t: &Thread, kind: &Markup, parts: &[Value]) -> PyResult<Option<Value>> {
        self.flush(t)?;
        let Some(factory) = kind.factory.get() else { return Ok(None) };
        let node = ops::call(t, &factory, Args::new(parts))?;
        if let Some(parent) = self.innermost().filter(|_| kind.is_inserted.get()) {
            attach(t, &parent, &node)?;
            self.continue_at(&node, true);
        }
        Ok(Some(node))
    }

    /// Whether a tree that is built elsewhere would be just the one that this builder makes.
    pub fn is_plain_and_unused(&self) -> bool {
        let word = |factory: Option<Value>| factory.map(|factory| factory.word());
        !self.element_factory.is_set()
            && !self.root.is_set()
            && !self.comments.is_inserted.get()
            && word(self.comments.factory.get()) == word(DEFAULT_COMMENT_FACTORY.get())
    }

    pub fn adopt(&self, root: Value) {
        self.continue_at(&root, true);
        self.root.set(Some(root));
    }

    pub fn root(&self) -> Value {
        self.root.get().into()
    }
}

#[slot(TreeBuilder, new)]
fn new(class: &Type, _args: Args) -> Ref<TreeBuilder> {
    TreeBuilder::default().allocate_as(class)
}

#[slot(
    TreeBuilder,
    init,
    "TreeBuilder(element_factory=None, *, comment_factory=None, pi_factory=None, insert_comments=False, insert_pis=False)"
)]
fn init(
    this: &TreeBuilder,
    element_factory: Option<Value>,
    comment_factory: Option<Value>,
    instruction_factory: Option<Value>,
    inserts_comments: bool,
    inserts_instructions: bool,
) {
    this.element_factory.set(element_factory);
    this.use_factories(comment_factory, instruction_factory);
    this.comments.is_inserted.set(inserts_comments);
    this.instructions.is_inserted.set(inserts_instructions);
}

/// Open an element, and give it.
#[method(TreeBuilder, "start(self, tag, attrs, /)")]
fn start(t: &Thread, this: &TreeBuilder, tag: Value, attributes: Ref<Dict>) -> PyResult {
    this.start(t, tag, Some(attributes))
}

/// Add text at the present place.
#[method(TreeBuilder, "data(self, data, /)")]
fn data(t: &Thread, this: &TreeBuilder, text: Value) -> PyResult<()> {
    this.add_text(t, text)
}

/// Close the innermost open element, and give it.
#[method(TreeBuilder, "end(self, tag, /)")]
fn end(t: &Thread, this: &TreeBuilder, _tag: &Value) -> PyResult {
    this.end(t)
}

/// Make a comment, insert it if the builder was told to, and give it.
#[method(TreeBuilder, "comment(self, comment, /)")]
fn comment(t: &Thread, this: &TreeBuilder, text: Value) -> PyResult {
    this.comment(t, text)
}

/// Make a processing instruction, insert it if the builder was told to, and give it.
#[method(TreeBuilder, "pi(self, target, text=None, /)")]
fn instruction(t: &Thread, this: &TreeBuilder, target: Value, text: Option<Value>) -> PyResult {
    this.instruction(t, [target, text.into()])
}

/// Give the root element.
#[method(TreeBuilder, "close(self, /)")]
fn close(this: &TreeBuilder) -> Value {
    this.root()
}

/// Set what builders make comments and processing instructions with by default, and give the old pair.
#[function(ELEMENT_TREE, "_set_factories(comment_factory, pi_factory, /)")]
fn set_factories(t: &Thread, for_comments: &Value, for_instructions: &Value) -> PyResult {
    for (kind, factory) in [("Comment", for_comments), ("PI", for_instructions)] {
        if !factory.is_none() && !ops::is_callable(factory) {
            raise!(t, TypeError, "{kind} factory must be callable, not {}", factory.type_name());
        }
    }
    let old_for_comments = DEFAULT_COMMENT_FACTORY.replace(for_comments.unless_none().cloned());
    Ok((old_for_comments, DEFAULT_INSTRUCTION_FACTORY.replace(for_instructions.unless_none().cloned())).into())
}
