//! The functions and methods that an extension defines, and the runtime's own as C sees them.

use crate::calling::{Passed, as_tuple, as_vector, call_c, unbox, unboxed};
use crate::prelude::*;
use crate::thunk::{Thunk, context};
use crate::{Outcome, checked_result, lasting_text, utf8};
use hashbrown::HashMap;
use method_flags::*;
use std::cell::RefCell;
use std::ffi::CString;
use std::ptr::{NonNull, from_ref};
use taipan_core::descriptor::{BuiltinFunction, ClassMethodDescriptor, MethodDescriptor, StaticMethod};
use taipan_core::native::{NativeFn, NativeFunction};

/// C's `METH_*`.
pub mod method_flags {
    pub const VARARGS: i32 = 0x1;
    pub const KEYWORDS: i32 = 0x2;
    pub const NO_ARGS: i32 = 0x4;
    pub const ONE_ARG: i32 = 0x8;
    pub const CLASS: i32 = 0x10;
    pub const STATIC: i32 = 0x20;
    pub const COEXIST: i32 = 0x40;
    pub const FASTCALL: i32 = 0x80;
    /// Also takes the class that defined it.
    pub const METHOD: i32 = 0x200;

    pub const CONVENTION: i32 = VARARGS | KEYWORDS | NO_ARGS | ONE_ARG | FASTCALL | METHOD;
    pub const VARARGS_WITH_KEYWORDS: i32 = VARARGS | KEYWORDS;
    pub const FASTCALL_WITH_KEYWORDS: i32 = FASTCALL | KEYWORDS;
    pub const FASTCALL_WITH_CLASS: i32 = FASTCALL | KEYWORDS | METHOD;
}

/// A built-in function that also takes the class that defined it.
#[class("builtin_method", base = BuiltinFunction)]
struct BuiltinMethod;

/// `PyMethodDef`.
#[repr(C)]
pub struct MethodDefinition {
    name: *const c_char,
    function: usize,
    pub flags: c_int,
    doc: *const c_char,
}

/// What the thunk of a method knows. The class is only used while it has the method, or an instance.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Binding {
    definition: NonNull<MethodDefinition>,
    class: NonNull<Type>,
}

/// The runtime keeps descriptions of functions for ever, so equal ones are shared.
type Descriptions = HashMap<(&'static str, usize, c_int, Option<Binding>), &'static NativeFunction>;

static DESCRIPTIONS: Global<RefCell<Option<Descriptions>>> = Global::new(RefCell::new(None));

impl MethodDefinition {
    pub fn name(&self) -> PyResult<&'static str> {
        // SAFETY: every entry but the last has a name.
        utf8(lasting_text(unsafe { CStr::from_ptr(self.name) }).to_bytes())
    }

    /// Without a class, the function is given its own object, which leads to this definition.
    fn description(&self, t: &Thread, class: Option<&Type>) -> PyResult<&'static NativeFunction> {
        let name = self.name()?;
        let text_signature = match (self.flags & CONVENTION, self.flags & (CLASS | STATIC)) {
            (NO_ARGS, 0) => "($self, /)",
            (NO_ARGS, CLASS) => "($type, /)",
            (NO_ARGS, _) => "()",
            (ONE_ARG, 0) => "($self, object, /)",
            (ONE_ARG, CLASS) => "($type, object, /)",
            (ONE_ARG, _) => "(object, /)",
            (VARARGS | VARARGS_WITH_KEYWORDS | FASTCALL | FASTCALL_WITH_KEYWORDS | FASTCALL_WITH_CLASS, _) => "",
            _ => raise!(t, SystemError, "{name}() method: bad call flags"),
        };
        let binding = class.map(|class| Binding { definition: self.into(), class: class.into() });
        let describe = || {
            let call = binding.map_or(call_function as NativeFn, |binding| {
                let context = from_ref(Box::leak(Box::new(binding))) as usize;
                // SAFETY: that is the adapter's type.
                unsafe { Thunk { adapter: call_method as *const () as usize, context }.as_function() }
            });
            &*Box::leak(Box::new(NativeFunction { name, text_signature, doc: "", call }))
        };
        let key = (name, self.function, self.flags, binding);
        Ok(*DESCRIPTIONS.borrow_mut().get_or_insert_default().entry(key).or_insert_with(describe))
    }

    /// The method's entry in the dict of `class`.
    pub fn describe(&self, t: &Thread, class: &Type) -> PyResult {
        match self.flags & (CLASS | STATIC) {
            0 => PyDescr_NewMethod(t, class, self.for_ever()).map(Value::from),
            CLASS => PyDescr_NewClassMethod(t, class, self.for_ever()).map(Value::from),
            STATIC => {
                let function = BuiltinFunction::static_method(self.description(t, Some(class))?, class);
                function.c_definition.set(from_ref(self).cast());
                Ok(StaticMethod::new(function.into()).into())
            }
            _ => raise!(t, ValueError, "method cannot be both class and static"),
        }
    }

    fn for_ever(&self) -> &'static Self {
        // SAFETY: the API obliges a definition to outlive what is made from it.
        unsafe { &*from_ref(self) }
    }

    /// `shown_name` gives what messages call the function.
    #[inline(always)]
    fn call(
        &self,
        t: &Thread,
        this: Option<Lent>,
        class: *const Type,
        args: Args,
        shown_name: &dyn Fn() -> String,
    ) -> PyResult {
        let (function, convention) = (self.function, self.flags & CONVENTION);
        let this = this.filter(|_| self.flags & STATIC == 0);
        let outcome = match (convention, args.values()) {
            _ if args.has_keywords() && convention & KEYWORDS == 0 => return Err(self.refuse(t, args, shown_name)),
            (NO_ARGS, []) => call_c!(function, this, None::<Lent> => Option<Exposed>),
            (ONE_ARG, [only]) => call_c!(function, this, Passed::new(only).get() => Option<Exposed>),
            (NO_ARGS | ONE_ARG, _) => return Err(self.refuse(t, args, shown_name)),
            // A function that takes no keywords ignores the last argument, here and below.
            (VARARGS | VARARGS_WITH_KEYWORDS, _) => {
                as_tuple(args, |tuple, dict| call_c!(function, this, tuple, dict => Option<Exposed>))
            }
            _ => as_vector(args, |array, count, names| match convention {
                FASTCALL_WITH_CLASS => call_c!(function, this, class, array, count, names => Option<Exposed>),
                _ => call_c!(function, this, array, count, names => Option<Exposed>),
            }),
        };
        checked_result(t, outcome, || format!("<built-in function {}>", self.name().unwrap_or_default()))
    }

    #[cold]
    fn refuse(&self, t: &Thread, args: Args, shown_name: &dyn Fn() -> String) -> Raised {
        let (name, given) = (shown_name(), args.values().len());
        match self.flags & CONVENTION {
            _ if args.has_keywords() => error!(t, TypeError, "{name}() takes no keyword arguments"),
            NO_ARGS => error!(t, TypeError, "{name}() takes no arguments ({given} given)"),
            _ => error!(t, TypeError, "{name}() takes exactly one argument ({given} given)"),
        }
    }
}

fn call_method(t: &Thread, this: &Value, args: Args) -> PyResult {
    // SAFETY: `description` made the thunk with a binding, and a method that is called has a live class.
    let (definition, class) = unsafe {
        let binding = &*(context() as *const Binding);
        (binding.definition.as_ref(), binding.class)
    };
    // SAFETY: as above.
    let shown_name = || format!("{}.{}", unsafe { class.as_ref() }.qualname(), definition.name().unwrap_or_default());
    definition.call(t, Some(Passed::new(this).get()), class.as_ptr(), args, &shown_name)
}

fn call_function(t: &Thread, this: &Value, args: Args) -> PyResult {
    // SAFETY: a reflexive function receives itself, and `PyCMethod_New` gave it a definition and an exposed receiver.
    let (function, definition, receiver, class) = unsafe {
        let function = this.downcast_unchecked::<BuiltinFunction>();
        let class = function.defining_class.peek().as_ref().map_or(std::ptr::null_mut(), Ref::as_ptr);
        (
            function,
            &*function.c_definition.get().cast::<MethodDefinition>(),
            *from_ref(&function.receiver).cast::<Option<Lent>>(),
            class,
        )
    };
    let shown_name = || match function.module.get().as_ref().and_then(Value::downcast::<Str>) {
        Some(module) if definition.flags & CONVENTION != VARARGS => format!("{module}.{}", function.function.name),
        _ => function.function.name.to_owned(),
    };
    definition.call(t, receiver, class, args, &shown_name)
}

#[export]
pub fn PyCMethod_New(
    t: &Thread,
    definition: &'static MethodDefinition,
    receiver: Option<Borrowed>,
    module: Option<Borrowed>,
    class: Option<&'static Type>,
) -> PyResult<Ref<BuiltinFunction>> {
    match (definition.flags & METHOD != 0, class) {
        (true, None) => raise!(t, SystemError, "attempting to create PyCMethod with a METH_METHOD flag but no class"),
        (false, Some(_)) => {
            raise!(t, SystemError, "attempting to create PyCFunction with class but no METH_METHOD flag")
        }
        _ => {}
    }
    let receiver = receiver.map(|receiver| Exposed::of(&receiver).into_boxed());
    let function = BuiltinFunction::reflexive(definition.description(t, None)?, receiver);
    function.c_definition.set(from_ref(definition).cast());
    function.module.set(module.map(Borrowed::to_value));
    function.defining_class.set(class.map(Type::to_ref));
    Ok(function)
}

#[export]
fn PyCFunction_NewEx(
    t: &Thread,
    definition: &'static MethodDefinition,
    receiver: Option<Borrowed>,
    module: Option<Borrowed>,
) -> PyResult<Ref<BuiltinFunction>> {
    PyCMethod_New(t, definition, receiver, module, None)
}

#[export]
fn PyCFunction_New(
    t: &Thread,
    definition: &'static MethodDefinition,
    receiver: Option<Borrowed>,
) -> PyResult<Ref<BuiltinFunction>> {
    PyCMethod_New(t, definition, receiver, None, None)
}

#[export]
fn PyDescr_NewMethod(
    t: &Thread,
    class: &Type,
    definition: &'static MethodDefinition,
) -> PyResult<Ref<MethodDescriptor>> {
    let method = MethodDescriptor::new(class, definition.description(t, Some(class))?);
    method.common.c_definition.set(from_ref(definition).cast());
    Ok(method)
}

#[export]
fn PyDescr_NewClassMethod(
    t: &Thread,
    class: &Type,
    definition: &'static MethodDefinition,
) -> PyResult<Ref<ClassMethodDescriptor>> {
    let method = ClassMethodDescriptor::new(class, definition.description(t, Some(class))?);
    method.common.c_definition.set(from_ref(definition).cast());
    Ok(method)
}

fn definition_of(function: &BuiltinFunction) -> &MethodDefinition {
    // SAFETY: every function that C has seen has a definition.
    unsafe { &*function.c_definition.get().cast() }
}

#[export]
fn PyCFunction_GetFunction(function: &BuiltinFunction) -> *const () {
    definition_of(function).function as *const ()
}

#[export]
fn PyCFunction_GetFlags(function: &BuiltinFunction) -> c_int {
    definition_of(function).flags
}

#[export]
fn PyCFunction_GetSelf(function: &BuiltinFunction) -> Option<Lent> {
    function.shown_receiver().map(Lent::of)
}

/// The definitions that were made up for the runtime's own functions.
static MADE_UP: Global<RefCell<Option<HashMap<*const NativeFunction, MethodPointer>>>> =
    Global::new(RefCell::new(None));

type MethodPointer = &'static MethodDefinition;

/// A definition for one of the runtime's own functions, since C reads it and may call straight through it.
pub fn definition_for(function: &'static NativeFunction) -> *const () {
    let make_up = || {
        let name = lasting_text(&CString::new(function.name).expect("a native name has no NUL")).as_ptr();
        let function = Thunk { adapter: call_native as *const () as usize, context: function.call as usize }.address();
        &*Box::leak(Box::new(MethodDefinition { name, function, flags: FASTCALL_WITH_KEYWORDS, doc: std::ptr::null() }))
    };
    from_ref(*MADE_UP.borrow_mut().get_or_insert_default().entry(function).or_insert_with(make_up)).cast()
}

unsafe extern "C" fn call_native(
    this: Borrowed,
    array: Option<NonNull<Value>>,
    count: usize,
    names: Option<&Tuple>,
) -> Option<Exposed> {
    // SAFETY: `definition_for` made the thunk with such a function, and C vouches for the arguments.
    let (call, values) = unsafe {
        let call = std::mem::transmute::<usize, NativeFn>(context());
        let count = (count << 1 >> 1) + names.map_or(0, Tuple::len);
        (call, array.map_or(&[][..], |array| std::slice::from_raw_parts(array.as_ptr(), count)))
    };
    unboxed(values, |values| call(Thread::current(), &unbox(this), Args::with_names(values, names))).into_c()
}
