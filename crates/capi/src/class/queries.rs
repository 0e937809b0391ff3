//! What C can ask of a class.

use super::fields::{Fields, heap, tp};
use super::into_c::vectorcall_of;
use super::{activate, slots};
use crate::calling::{as_vector, call_c, from_tuple};
use crate::prelude::*;
use crate::{checked_result, lasting_text};
use taipan_core::types::{classes_in, flags};

#[export]
fn PyType_IsSubtype(class: &'static Type, base: &'static Type) -> bool {
    class.is_subtype(base) || base.is(taipan_core::BaseObject::static_type())
}

#[export]
fn PyType_GetFlags(class: &'static Type) -> u64 {
    class.flags() & u64::from(u32::MAX)
}

#[export]
pub fn PyType_GetSlot(class: &Type, number: c_int) -> PyResult<*mut c_void> {
    activate();
    let place = slots::numbered(number).ok_or_else(bad_internal_call)?;
    Ok(if place == heap::TOKEN && !class.is_heap() { 0 } else { class.get(place) } as *mut c_void)
}

#[export]
fn PyType_GetName(class: &Type) -> Ref<Str> {
    class.name_object()
}

#[export]
fn _PyType_Name(class: &Type) -> *const u8 {
    class.short_name().as_ptr()
}

#[export]
fn PyExceptionClass_Name(class: &Type) -> *const c_char {
    // SAFETY: a class has a name.
    lasting_text(unsafe { CStr::from_ptr(class.get(tp::NAME) as *const c_char) }).as_ptr()
}

#[export]
fn PyType_GetQualName(class: &Type) -> Ref<Str> {
    class.qualname()
}

#[export]
fn PyType_GetModuleName(t: &Thread, class: &Type) -> PyResult {
    class.module().ok_or_else(|| error!(t, AttributeError, "__module__"))
}

#[export]
fn PyType_GetFullyQualifiedName(class: &Type) -> Value {
    if class.is_heap() { class.full_name().into() } else { class.name().into() }
}

#[export]
fn PyType_GetDict(class: &Type) -> Ref<Dict> {
    class.dict()
}

#[export]
fn _PyType_Lookup(class: &Type, name: &Str) -> Option<Lent> {
    class.lookup(name).as_ref().map(Lent::of)
}

#[export]
fn _PyType_LookupRef(class: &Type, name: &Str) -> Option<Value> {
    class.lookup(name)
}

#[export]
fn PyType_SUPPORTS_WEAKREFS(class: &Type) -> bool {
    class.supports_weak_references()
}

#[export]
fn PyType_ClearCache() {
    Type::clear_lookup_cache();
}

#[export]
fn PyUnstable_Type_AssignVersionTag(class: &Type) -> bool {
    class.ensure_version() != 0
}

#[export]
fn PyType_Freeze(t: &Thread, class: &Type) -> PyResult<()> {
    if let Some(base) = classes_in(&class.mro()).find(|base| !base.is(class) && !base.has_flag(flags::IMMUTABLE)) {
        raise!(t, TypeError, "Creating immutable type {} from mutable base {}", class.name(), base.full_name());
    }
    class.set_flags(flags::IMMUTABLE, flags::IMMUTABLE);
    Ok(())
}

fn module_of(class: &Type) -> Option<Borrowed<'_>> {
    let word = if class.is_heap() { class.get(heap::MODULE) } else { 0 };
    // SAFETY: the class owns its module.
    (word != 0).then(|| unsafe { Borrowed::from_word(word as u64) })
}

fn own_module<'a>(t: &Thread, class: &'a Type) -> PyResult<Borrowed<'a>> {
    let lack = if class.is_heap() { "has no associated module" } else { "is not a heap type" };
    module_of(class).ok_or_else(|| error!(t, TypeError, "PyType_GetModule: Type '{}' {lack}", class.name()))
}

#[export]
fn PyType_GetModule(t: &Thread, class: &Type) -> PyResult<Lent> {
    own_module(t, class).map(|module| Lent::of(&module))
}

#[export]
fn PyType_GetModuleState(t: &Thread, class: &Type) -> PyResult<*mut ()> {
    Ok(own_module(t, class)?.downcast::<Module>().ok_or_else(bad_internal_call)?.c_state.get())
}

#[export]
fn PyType_GetModuleByDef(t: &Thread, class: &Type, definition: *mut ()) -> PyResult<Lent> {
    let is_wanted =
        |module: &Borrowed| module.downcast::<Module>().is_some_and(|it| it.c_definition.get() == definition);
    // A class that is being collected has no MRO, yet its instances' destructors may ask.
    let mro = class.mro();
    let found = class.lineage().chain(classes_in(&mro)).filter_map(module_of).find(is_wanted);
    let lack =
        || error!(t, TypeError, "PyType_GetModuleByDef: No superclass of '{}' has the given module", class.name());
    found.map(|module| Lent::of(&module)).ok_or_else(lack)
}

#[export]
fn PyType_GetBaseByToken(t: &Thread, class: Borrowed, token: usize, mut base: Out<Option<Exposed>>) -> PyResult<bool> {
    base.give(None);
    if token == 0 {
        raise!(t, SystemError, "PyType_GetBaseByToken called with token=NULL");
    }
    let Some(class) = class.downcast::<Type>() else {
        raise!(t, TypeError, "expected a type, got a '{}' object", class.class().full_name())
    };
    let mro = class.mro();
    let found = classes_in(&mro).chain(class.lineage()).find(|it| it.is_heap() && it.get(heap::TOKEN) == token);
    base.give(found.filter(|_| base.is_wanted()).map(Type::to_value));
    Ok(found.is_some())
}

#[export]
fn PyVectorcall_Function(callable: Borrowed) -> usize {
    if callable.class().has_flag(flags::HAVE_VECTORCALL) { vectorcall_of(&callable) } else { 0 }
}

#[export]
fn PyVectorcall_Call(t: &Thread, callable: Borrowed, tuple: &Tuple, keywords: Option<&Dict>) -> PyResult {
    from_tuple(t, Some(tuple), keywords, |args| match vectorcall_of(&callable) {
        // The runtime's own callables take their arguments as a vector, though C cannot see that.
        0 if !callable.class().has_flag(flags::FOREIGN) || callable.downcast::<Type>().is_some() => {
            match callable.downcast::<Type>() {
                Some(_) => Type::static_type().slots().call.get().ok_or_else(bad_internal_call)?(t, &callable, args),
                None => ops::call(t, &callable, args),
            }
        }
        0 => raise!(t, TypeError, "'{}' object does not support vectorcall", callable.type_name()),
        function => {
            let this = Lent::of(&callable);
            let outcome =
                as_vector(args, |array, count, names| call_c!(function, this, array, count, names => Option<Exposed>));
            checked_result(t, outcome, || callable.type_name().into())
        }
    })
}
