//! Python functions, the cells of their closures, and bound methods.

use crate::prelude::*;
use crate::{Code, watch};
use std::cell::Cell;
use std::mem::offset_of;
use std::ptr::NonNull;
use taipan_layout::{cell, function as layout, method};

/// A function written in Python.
#[class("function", weakref, flag = METHOD_DESCRIPTOR)]
pub struct Function {
    header: Header,
    pub globals: Ref<Dict>,
    /// Any mapping, and nearly always a dict.
    pub builtins: Value,
    pub name: Field<Ref<Str>>,
    pub qualname: Field<Ref<Str>>,
    code: Field<Ref<Code>>,
    defaults: Field<Option<Ref<Tuple>>>,
    keyword_defaults: Field<Option<Ref<Dict>>>,
    /// One cell for each free variable of the code.
    pub closure: Field<Option<Ref<Tuple>>>,
    /// Empty while it is the docstring of frozen code, and nothing has asked for it.
    doc: Field<Option<Value>>,
    #[dict]
    pub dict: Field<Option<Ref<Dict>>>,
    c_weak_references: usize,
    pub module: Field,
    pub annotations: Field<Option<Value>>,
    pub annotate: Field<Option<Value>>,
    pub type_params: Field<Option<Value>>,
    c_vectorcall: usize,
    /// Compiled code depends on this function's code or defaults.
    pub watched: Cell<bool>,
}

const _: () = {
    assert!(offset_of!(Function, globals) == layout::GLOBALS && offset_of!(Function, builtins) == layout::BUILTINS);
    assert!(offset_of!(Function, code) == layout::CODE && offset_of!(Function, defaults) == layout::DEFAULTS);
    assert!(offset_of!(Function, closure) == layout::CLOSURE && offset_of!(Function, c_vectorcall) == 136);
    assert!(offset_of!(CellObject, contents) == cell::CONTENTS);
    assert!(
        offset_of!(BoundMethod, function) == method::FUNCTION && offset_of!(BoundMethod, receiver) == method::RECEIVER
    );
};

/// The built-in namespace of code that runs in `globals`.
pub fn builtins_for(t: &Thread, globals: &Dict) -> Value {
    globals.get_str(intern!("__builtins__")).map_or_else(|| current_builtins(t), |found| namespace_of(&found))
}

#[inline]
fn namespace_of(builtins: &Value) -> Value {
    let module = if builtins.is_exactly::<Dict>() { None } else { builtins.downcast::<Module>() };
    module.map_or_else(|| builtins.clone(), |module| module.dict().to_value())
}

/// The built-in namespace of the running code.
pub fn current_builtins(t: &Thread) -> Value {
    let function = match crate::tier::FUNCTION_OF_ACTIVATION.installed() {
        Some(find) if t.frame_link.get().0 & 1 != 0 => Some(find(t.frame_link.get())),
        _ => t.frame().map(|frame| frame.function.clone()),
    };
    function.map_or_else(|| t.interpreter().builtins().to_value(), |function| function.builtins.clone())
}

impl Function {
    pub fn new(t: &Thread, code: &Code, globals: &Dict) -> Ref<Self> {
        Self::with_context(code, globals, builtins_for(t, globals), globals.get_str(intern!("__name__")).into())
    }

    /// A function that the code of `creator` defines.
    #[inline]
    pub fn nested_in(t: &Thread, creator: &Self, code: &Code) -> Ref<Self> {
        /// The version of some globals' keys, and where `__builtins__` and `__name__` are in them.
        type Found = (u32, [NonNull<Value>; 2]);
        static LAST: Global<Cell<Option<Found>>> = Global::new(Cell::new(None));
        let globals = &creator.globals;
        let addresses =
            || Some([globals.value_address(intern!("__builtins__"))?, globals.value_address(intern!("__name__"))?]);
        let known = LAST.get().filter(|&(version, _)| version == globals.keys_version());
        LAST.set(
            known.or_else(|| Some(globals.ensure_keys_version()).filter(|&version| version != 0).zip(addresses())),
        );
        // SAFETY: the values stay at those addresses while the version stands.
        match LAST.get().map(|(_, [builtins, module])| unsafe { (builtins.as_ref(), module.as_ref()) }) {
            Some((builtins, module)) => Self::with_context(code, globals, namespace_of(builtins), module.clone()),
            None => Self::new(t, code, globals),
        }
    }

    fn with_context(code: &Code, globals: &Dict, builtins: Value, module: Value) -> Ref<Self> {
        Self {
            header: Header::new(),
            globals: globals.to_ref(),
            builtins,
            name: Field::new(code.name.clone()),
            qualname: Field::new(code.qualname.clone()),
            code: Field::new(code.to_ref()),
            defaults: Field::empty(),
            keyword_defaults: Field::empty(),
            closure: Field::empty(),
            doc: Field::new(code.frozen.is_none().then(|| code.docstring().into())),
            dict: Field::empty(),
            c_weak_references: 0,
            module: Field::new(module),
            annotations: Field::empty(),
            annotate: Field::empty(),
            type_params: Field::empty(),
            c_vectorcall: 0,
            watched: Cell::new(false),
        }
        .allocate()
    }

    #[inline(always)]
    pub fn code(&self) -> Ref<Code> {
        self.code.get()
    }

    /// # Safety
    /// No Python code may run while the borrow lasts.
    #[inline(always)]
    pub unsafe fn peek_code(&self) -> &Code {
        // SAFETY: the caller's promise.
        unsafe { self.code.peek() }
    }

    #[inline]
    pub fn defaults(&self) -> Option<Ref<Tuple>> {
        self.defaults.get()
    }

    #[inline]
    pub fn keyword_defaults(&self) -> Option<Ref<Dict>> {
        self.keyword_defaults.get()
    }

    pub fn doc(&self) -> Value {
        self.doc.get().unwrap_or_else(|| {
            let docstring: Value = self.code().docstring().into();
            self.set_doc(docstring.clone());
            docstring
        })
    }

    pub fn set_doc(&self, doc: Value) {
        self.doc.set(Some(doc));
    }

    /// Makes what a frozen function goes without, for C reads it without a call.
    pub fn thaw(&self) {
        self.doc();
        self.code().thaw();
    }

    fn change<T>(&self, field: &Field<T>, contents: T) {
        watch::function_will_change(self);
        field.set(contents);
    }

    /// The caller checks that the code has as many free variables as the closure has cells.
    pub fn set_code(&self, code: Ref<Code>) {
        // The docstring is still the old code's.
        self.doc();
        // C may be holding the function already.
        code.thaw();
        self.change(&self.code, code);
    }

    pub fn set_defaults(&self, defaults: Option<Ref<Tuple>>) {
        self.change(&self.defaults, defaults);
    }

    pub fn set_keyword_defaults(&self, defaults: Option<Ref<Dict>>) {
        self.change(&self.keyword_defaults, defaults);
    }
}

/// A variable that nested functions share.
#[class("cell", unhashable)]
pub struct CellObject {
    header: Header,
    /// Only `assign` may store a value here.
    pub contents: Field<Option<Value>>,
}

impl CellObject {
    #[inline]
    pub fn new(contents: Option<Value>) -> Ref<Self> {
        Self { header: Header::new(), contents: Field::new(contents) }.allocate()
    }

    /// Gives what was there.
    #[inline(always)]
    pub fn assign(&self, contents: Option<Value>) -> Option<Value> {
        self.contents.replace(contents.map(|contents| crate::list::admit(&self.header, contents)))
    }
}

/// A callable bound to its first argument.
#[class("method", weakref)]
pub struct BoundMethod {
    header: Header,
    pub function: Value,
    pub receiver: Value,
}

impl BoundMethod {
    #[inline]
    pub fn new(function: Value, receiver: Value) -> Ref<Self> {
        Self { header: Header::new(), function, receiver }.allocate()
    }
}

impl Function {
    /// The Python function that a call of `callee` runs, and the receiver that goes before the arguments if it is bound.
    #[inline(always)]
    pub fn behind(callee: &Value) -> Option<(&Self, Option<&Value>)> {
        if let Some(function) = callee.downcast_exact() {
            return Some((function, None));
        }
        let method = callee.downcast_exact::<BoundMethod>()?;
        Some((method.function.downcast_exact()?, Some(&method.receiver)))
    }
}

#[slot(Function, descriptor_get)]
fn bind(this: &Value, instance: Option<&Value>, _owner: Option<&Value>) -> Value {
    match instance.and_then(Value::unless_none) {
        Some(instance) => BoundMethod::new(this.clone(), instance.clone()).into(),
        None => this.clone(),
    }
}

#[slot(BoundMethod, call, "method(*args, **kwargs)")]
fn call_bound(t: &Thread, this: &BoundMethod, args: Args) -> PyResult {
    args.with_first(&this.receiver, |args| ops::call(t, &this.function, args))
}
