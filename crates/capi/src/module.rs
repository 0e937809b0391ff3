//! The modules that extensions define, in one phase or in two.

use crate::calling::call_c;
use crate::class::{activate, ready};
use crate::function::{MethodDefinition, PyCMethod_New, method_flags};
use crate::memory::{PyMem_Calloc, PyObject_Free};
use crate::prelude::*;
use crate::{entries, lifetime, utf8};
use std::cell::RefCell;
use std::ptr::from_ref;

/// `PyModuleDef`, which is a static of the extension.
#[class("moduledef")]
pub struct ModuleDefinition {
    header: Header,
    #[untraced]
    bookkeeping: [usize; 3],
    name: *const c_char,
    doc: *const c_char,
    /// Negative if the extension keeps its state in statics, so that it cannot be initialised twice.
    pub state_size: isize,
    methods: *const MethodDefinition,
    slots: *const DefinitionSlot,
    traverse: usize,
    clear: usize,
    free: usize,
}

/// `PyModuleDef_Slot`.
#[repr(C)]
struct DefinitionSlot {
    id: c_int,
    value: usize,
}

const CREATE: c_int = 1;
const EXEC: c_int = 2;
const MULTIPLE_INTERPRETERS: c_int = 3;
const GIL: c_int = 4;

/// The full name of the extension that is being initialised, of which a definition may have only the last part.
pub static BEING_INITIALIZED: Global<Field<Option<Ref<Str>>>> = Global::new(Field::empty());

/// The single-phase modules, for `PyState_FindModule`.
static BY_DEFINITION: PerInterpreter<RefCell<Vec<(*const ModuleDefinition, Value)>>> =
    PerInterpreter::new(RefCell::default);

impl ModuleDefinition {
    pub fn of(module: &Module) -> Option<&'static Self> {
        // SAFETY: a definition outlives its modules.
        unsafe { module.c_definition.get().cast::<Self>().as_ref() }
    }

    fn slots(&self) -> impl Iterator<Item = &DefinitionSlot> {
        // SAFETY: the API ends the array with a zero id.
        (0..)
            .map_while(|at| unsafe { self.slots.as_ref().map(|_| &*self.slots.add(at)) })
            .take_while(|slot| slot.id != 0)
    }

    fn values(&self, id: c_int) -> impl Iterator<Item = usize> {
        self.slots().filter(move |slot| slot.id == id).map(|slot| slot.value)
    }

    fn give_state(&self, t: &Thread, module: &Module) -> PyResult<()> {
        if let (Ok(size), true) = (usize::try_from(self.state_size), module.c_state.get().is_null()) {
            module.c_state.set(PyMem_Calloc(1, size).cast());
            if module.c_state.get().is_null() {
                return Err(exception::memory_error(t));
            }
        }
        Ok(())
    }

    fn add_contents(&self, t: &Thread, module: &Value, name: &Value) -> PyResult<()> {
        add_functions(t, module, name, self.methods)?;
        // SAFETY: the API makes it null or a string.
        unsafe { self.doc.as_ref().map(|doc| CStr::from_ptr(doc)) }
            .map_or(Ok(()), |doc| PyModule_SetDocString(t, module, utf8(doc.to_bytes())?))
    }

    /// The definition of a module whose state its functions may be told of.
    fn with_state(module: &Module) -> Option<&'static Self> {
        Self::of(module).filter(|definition| definition.state_size <= 0 || !module.c_state.get().is_null())
    }
}

pub fn trace(module: &Module, visit: &mut Visitor) {
    ModuleDefinition::with_state(module)
        .inspect(|definition| lifetime::trace_with(definition.traverse, module.header(), visit));
}

pub fn sever(module: &Module) {
    ModuleDefinition::with_state(module).inspect(|definition| lifetime::sever_with(definition.clear, module.header()));
}

pub fn release(module: &Module) {
    if let Some(definition) = ModuleDefinition::with_state(module).filter(|definition| definition.free != 0) {
        call_c!(definition.free, from_ref(module) => ());
    }
    // SAFETY: `give_state` allocated it.
    unsafe { PyObject_Free(module.c_state.get().cast()) };
}

fn add_functions(t: &Thread, module: &Value, name: &Value, functions: *const MethodDefinition) -> PyResult<()> {
    // SAFETY: the API ends the array with an entry that has no name.
    unsafe { entries(functions) }.try_for_each(|definition| {
        if definition.flags & (method_flags::CLASS | method_flags::STATIC) != 0 {
            raise!(t, ValueError, "module functions cannot set METH_CLASS or METH_STATIC");
        }
        let function = PyCMethod_New(t, definition, Some(module.borrowed()), Some(name.borrowed()), None)?;
        ops::set_attribute(t, module, &Str::interned(definition.name()?), &function.into())
    })
}

/// Checks that a step of a module's initialisation set an exception if and only if it failed.
pub fn concluded<T>(t: &Thread, outcome: Option<T>, step: std::fmt::Arguments, silence: &str) -> PyResult<T> {
    match (outcome, t.has_exception()) {
        (Some(result), false) => Ok(result),
        (None, true) => Err(Raised),
        (None, false) => raise!(t, SystemError, "{step} failed without {silence} an exception"),
        (Some(_), true) => {
            let class = exception::SystemError::static_type();
            Err(exception::raise_from_pending(t, class, format_args!("{step} raised unreported exception")))
        }
    }
}

/// Refuses, in a subinterpreter, a module that cannot have several instances.
pub fn check_interpreter(t: &Thread, name: &Str, allows_several: bool) -> PyResult<()> {
    if !allows_several && !t.interpreter().is_main() {
        raise!(t, ImportError, "module {name} does not support loading in subinterpreters");
    }
    Ok(())
}

#[export]
fn PyModuleDef_Init(definition: &'static ModuleDefinition) -> Lent {
    activate();
    definition.header.make_immortal();
    // SAFETY: this is that class's layout, and neither class is counted.
    unsafe { definition.header.set_class(ModuleDefinition::static_type()) };
    Lent::object(definition)
}

#[export]
fn PyModule_Create2(t: &Thread, definition: &'static ModuleDefinition, _api_version: c_int) -> PyResult<Ref<Module>> {
    PyModuleDef_Init(definition);
    // SAFETY: the API makes it a string.
    let name = utf8(unsafe { CStr::from_ptr(definition.name) }.to_bytes())?;
    if !definition.slots.is_null() {
        raise!(t, SystemError, "module {name}: PyModule_Create is incompatible with m_slots");
    }
    let is_its_own = |full: &Ref<Str>| full.to_string().rsplit_once('.').is_some_and(|(_, last)| last == name);
    let name = BEING_INITIALIZED
        .get()
        .filter(is_its_own)
        .and_then(|_| BEING_INITIALIZED.take())
        .unwrap_or_else(|| Str::new(name));
    let module = Module::new(&name);
    if definition.state_size > 0 {
        definition.give_state(t, &module)?;
    }
    definition.add_contents(t, &module.as_value(), &name.as_value())?;
    module.c_definition.set(from_ref(definition).cast_mut().cast());
    Ok(module)
}

#[export]
pub fn PyModule_FromDefAndSpec2(t: &Thread, definition: &'static ModuleDefinition, spec: &Value) -> PyResult {
    PyModuleDef_Init(definition);
    let name = ops::str(t, &ops::get_attribute(t, spec, intern!("name"))?)?;
    if definition.state_size < 0 {
        raise!(t, SystemError, "module {name}: m_size may not be negative for multi-phase initialization");
    }
    if let Some(slot) = definition.slots().find(|slot| !(CREATE..=GIL).contains(&slot.id)) {
        raise!(t, SystemError, "module {name} uses unknown slot ID {}", slot.id);
    }
    let singular = [
        (CREATE, "multiple create slots"),
        (MULTIPLE_INTERPRETERS, "more than one 'multiple interpreters' slots"),
        (GIL, "more than one 'gil' slot"),
    ];
    if let Some((_, fault)) = singular.into_iter().find(|&(id, _)| definition.values(id).count() > 1) {
        raise!(t, SystemError, "module {name} has {fault}");
    }
    check_interpreter(t, &name, definition.values(MULTIPLE_INTERPRETERS).next() != Some(0))?;
    let object = match definition.values(CREATE).next() {
        Some(create) => {
            let made = call_c!(create, Lent::of(spec), from_ref(definition) => Option<Exposed>);
            concluded(t, made, format_args!("creation of module {name}"), "setting")?.into_value()
        }
        None => Module::new(&name).into(),
    };
    if let Some(module) = object.downcast::<Module>() {
        module.c_state.set(std::ptr::null_mut());
        module.c_definition.set(from_ref(definition).cast_mut().cast());
    } else if definition.state_size > 0 || definition.traverse | definition.clear | definition.free != 0 {
        raise!(t, SystemError, "module {name} is not a module object, but requests module state");
    } else if definition.values(EXEC).next().is_some() {
        raise!(t, SystemError, "module {name} specifies execution slots, but did not create a ModuleType instance");
    }
    definition.add_contents(t, &object, &name.as_value())?;
    Ok(object)
}

#[export]
pub fn PyModule_ExecDef(t: &Thread, module: &Module, definition: &'static ModuleDefinition) -> PyResult<()> {
    let name = PyModule_GetNameObject(t, &module.as_value())?;
    definition.give_state(t, module)?;
    definition.values(EXEC).try_for_each(|execute| {
        let status = call_c!(execute, Lent::object(module) => c_int);
        concluded(t, (status == 0).then_some(()), format_args!("execution of module {name}"), "setting")
    })
}

#[export]
fn PyModule_NewObject(name: &Str) -> Ref<Module> {
    Module::new(name)
}

#[export]
fn PyModule_New(name: &str) -> Ref<Module> {
    Module::new(&Str::new(name))
}

fn as_module<'a>(t: &Thread, object: &'a Value) -> PyResult<&'a Module> {
    object.downcast().ok_or_else(|| error!(t, TypeError, "bad argument type for built-in operation"))
}

#[export]
fn PyModule_GetDict(module: &Module) -> Lent {
    Lent::object(module.dict())
}

#[export]
fn PyModule_GetDef(t: &Thread, module: &Value) -> PyResult<*mut ()> {
    Ok(as_module(t, module)?.c_definition.get())
}

#[export]
fn PyModule_GetState(t: &Thread, module: &Value) -> PyResult<*mut ()> {
    Ok(as_module(t, module)?.c_state.get())
}

fn text_attribute(t: &Thread, module: &Value, name: &Str, complaint: &str) -> PyResult<Ref<Str>> {
    let text = as_module(t, module)?.dict().get_str(name).and_then(|text| text.into_ref().ok());
    text.ok_or_else(|| error!(t, SystemError, "{complaint}"))
}

#[export]
fn PyModule_GetNameObject(t: &Thread, module: &Value) -> PyResult<Ref<Str>> {
    text_attribute(t, module, intern!("__name__"), "nameless module")
}

#[export]
fn PyModule_GetFilenameObject(t: &Thread, module: &Value) -> PyResult<Ref<Str>> {
    text_attribute(t, module, intern!("__file__"), "module filename missing")
}

#[export]
fn PyModule_GetName(t: &Thread, module: &Value) -> PyResult<*const u8> {
    Ok(PyModule_GetNameObject(t, module)?.to_str(t)?.as_ptr())
}

#[export]
fn PyModule_GetFilename(t: &Thread, module: &Value) -> PyResult<*const u8> {
    Ok(PyModule_GetFilenameObject(t, module)?.to_str(t)?.as_ptr())
}

#[export]
fn PyModule_SetDocString(t: &Thread, module: &Value, doc: &str) -> PyResult<()> {
    ops::set_attribute(t, module, intern!("__doc__"), &doc.into())
}

#[export]
fn PyModule_AddFunctions(t: &Thread, module: &Value, functions: *const MethodDefinition) -> PyResult<()> {
    add_functions(t, module, &PyModule_GetNameObject(t, module)?.into(), functions)
}

#[export]
fn PyModule_Add(t: &Thread, module: &Value, name: &str, value: Option<Value>) -> PyResult<()> {
    match (module.downcast::<Module>(), value) {
        (None, _) => raise!(t, TypeError, "PyModule_AddObjectRef() first argument must be a module"),
        (_, None) if t.has_exception() => return Err(Raised),
        (_, None) => {
            raise!(t, SystemError, "PyModule_AddObjectRef() must be called with an exception raised if value is NULL")
        }
        (Some(module), Some(value)) => module.add(name, value),
    }
    Ok(())
}

#[export]
fn PyModule_AddObjectRef(t: &Thread, module: &Value, name: &str, value: Option<Borrowed>) -> PyResult<()> {
    PyModule_Add(t, module, name, value.map(Borrowed::to_value))
}

/// Takes the reference only if it succeeds.
#[export]
unsafe fn PyModule_AddObject(t: &Thread, module: &Value, name: &str, value: Option<Borrowed>) -> PyResult<()> {
    PyModule_AddObjectRef(t, module, name, value)?;
    // SAFETY: C gives up this reference.
    drop(value.map(|value| unsafe { Value::from_word(value.word()) }));
    Ok(())
}

#[export]
fn PyModule_AddIntConstant(t: &Thread, module: &Value, name: &str, number: c_long) -> PyResult<()> {
    PyModule_Add(t, module, name, Some(number.into()))
}

#[export]
fn PyModule_AddStringConstant(t: &Thread, module: &Value, name: &str, text: &str) -> PyResult<()> {
    PyModule_Add(t, module, name, Some(Str::interned(text).into()))
}

#[export]
fn PyModule_AddType(t: &Thread, module: &Value, class: &'static Type) -> PyResult<()> {
    ready(t, class)?;
    PyModule_Add(t, module, class.short_name(), Some(class.into()))
}

#[export]
fn PyState_FindModule(definition: *const ModuleDefinition) -> Option<Lent> {
    BY_DEFINITION.borrow().iter().find(|entry| entry.0 == definition).map(|entry| Lent::of(&entry.1))
}

#[export]
fn PyState_RemoveModule(t: &Thread, definition: &'static ModuleDefinition) -> PyResult<()> {
    if !definition.slots.is_null() {
        raise!(t, SystemError, "PyState_RemoveModule called on module with slots");
    }
    let _removed = BY_DEFINITION.borrow_mut().extract_if(.., |entry| std::ptr::eq(entry.0, definition)).next();
    Ok(())
}

#[export]
fn _PyState_AddModule(
    t: &Thread,
    _state: usize,
    module: &Value,
    definition: &'static ModuleDefinition,
) -> PyResult<()> {
    PyState_AddModule(t, module, definition)
}

#[export]
pub fn PyState_AddModule(t: &Thread, module: &Value, definition: &'static ModuleDefinition) -> PyResult<()> {
    if !definition.slots.is_null() {
        raise!(t, SystemError, "PyState_AddModule called on module with slots");
    }
    PyState_RemoveModule(t, definition)?;
    BY_DEFINITION.borrow_mut().push((definition, module.clone()));
    Ok(())
}
