//! Function pointers, and calls through them in both directions.

mod argument;
mod callback;
mod conversion;
mod direct;
mod invoke;
mod parameters;
mod prototype;

pub use conversion::Conversion;
pub use prototype::Prototype;

use crate::ctype::{CType, Kind, Metaclass, begin_initializing, to_address};
use crate::data::CData;
use crate::library;
use crate::scalar::Basic;
use parameters::Parameters;
use prototype::{ArgumentTypes, ResultType};
use taipan_core::native::plural;
use taipan_core::prelude::*;

/// The metaclass of function pointers.
#[class("_ctypes.PyCFuncPtrType", base = Metaclass, subclassable)]
pub struct FunctionType;

/// The base of function pointers. CFUNCTYPE() makes a subclass.
#[class("_ctypes.CFuncPtr", base = CData, subclassable)]
pub struct Function {
    pub data: CData,
    /// These two override the class's prototype.
    argument_types: Field<Option<Ref<ArgumentTypes>>>,
    result_type: Field<Option<ResultType>>,
    error_check: Field<Option<Value>>,
    parameters: Field<Option<Ref<Parameters>>>,
    /// A callback's code, which must outlive whatever replaces the contents of `_objects`.
    thunk: Field<Option<Value>>,
}

impl Function {
    pub fn around(data: CData) -> Self {
        Self {
            data,
            argument_types: Field::empty(),
            result_type: Field::empty(),
            error_check: Field::empty(),
            parameters: Field::empty(),
            thunk: Field::empty(),
        }
    }

    fn at(t: &Thread, class: &Type, address: usize) -> PyResult<Ref<Self>> {
        let data = CData::zeroed(t, class)?;
        data.set_address(address as *const u8);
        Ok(data.into_value().into_ref().expect("`__new__` is given a subclass"))
    }

    #[inline]
    fn argument_types(&self, prototype: &Prototype) -> Option<Ref<ArgumentTypes>> {
        self.argument_types.get().or_else(|| prototype.argument_types.clone())
    }

    #[inline]
    fn result_type(&self, prototype: &Prototype) -> Option<ResultType> {
        self.result_type.get().or_else(|| prototype.result_type.clone())
    }
}

#[inline]
fn prototype_of<'a>(t: &Thread, class: &'a Type) -> PyResult<&'a Prototype> {
    CType::of(class).and_then(|ctype| ctype.prototype.as_ref()).ok_or_else(|| error!(t, TypeError, "abstract class"))
}

#[slot(FunctionType, init, "PyCFuncPtrType(*args, **kwargs)")]
fn initialize_class(t: &Thread, class: &Type, args: Args) -> PyResult<()> {
    begin_initializing(t, class, args)?;
    let mut ctype = CType::like(Basic::VoidPointer, Kind::Function, "X{}");
    ctype.length.set(1);
    ctype.prototype = Some(Prototype::declared_in(t, &class.dict())?);
    ctype.attach(t, class).map(drop)
}

#[slot(Function, new, "CFuncPtr(*args, **kwargs)")]
fn new(t: &Thread, class: &Type, args: Args) -> PyResult<Ref<Function>> {
    let prototype = prototype_of(t, class)?;
    match args.positional() {
        [] => Function::at(t, class, 0),
        [export] if export.is_instance::<Tuple>() => from_library(t, class, export, None),
        [export, flags] if export.is_instance::<Tuple>() => from_library(t, class, export, flags.unless_none()),
        [address] if number::is_int(address) => Function::at(t, class, to_address(t, address)?),
        [callable] if ops::is_callable(callable) => {
            let (thunk, code) = callback::make(t, callable, prototype)?;
            let this = Function::at(t, class, code)?;
            this.thunk.set(Some(thunk.clone()));
            this.data.keep(t, 0, Some(thunk))?;
            Ok(this)
        }
        [_] => raise!(t, TypeError, "argument must be callable or integer function address"),
        given => raise!(t, TypeError, "function takes exactly 1 argument ({} given)", given.len()),
    }
}

/// `export` is a name and a library.
fn from_library(t: &Thread, class: &Type, export: &Value, flags: Option<&Value>) -> PyResult<Ref<Function>> {
    let Some([name, dll]) = export.downcast().map(Tuple::as_slice) else {
        raise!(t, TypeError, "illegal func_spec argument");
    };
    let name = match (name.downcast::<Bytes>(), name.downcast::<Str>()) {
        (Some(name), _) => name.as_slice(),
        (_, Some(name)) => name.to_str(t)?.as_bytes(),
        _ => raise!(t, TypeError, "function name must be string, bytes object or integer"),
    };
    let found = library::find_in(t, dll, name, "function")?;
    let missing = |reason| exception::raise_with(t, exception::AttributeError::static_type(), &[reason]);
    let this = Function::at(t, class, found.map_err(missing)?)?;
    if let Some(flags) = flags {
        let parameters = Parameters::new(flags);
        prototype_of(t, class)?.argument_types.as_ref().map_or(Ok(()), |types| parameters.check(t, types))?;
        this.parameters.set(Some(parameters));
    }
    this.data.keep(t, 0, Some(dll.clone()))?;
    Ok(this)
}

#[slot(Function, call, "function(*args, **kwargs)")]
fn call(t: &Thread, this: &Function, args: Args) -> PyResult {
    let class = this.class().to_ref();
    let prototype = prototype_of(t, &class)?;
    let (types, result_type) = (this.argument_types(prototype), this.result_type(prototype));
    let bound = match (this.parameters.get(), &types) {
        (Some(parameters), Some(types)) if !types.converters.is_empty() => Some(parameters.bind(t, types, args)?),
        _ => None,
    };
    let arguments = bound.as_ref().map_or(args.positional(), |bound| bound.arguments.as_slice());
    let converters = types.as_ref().map(|types| &types.converters[..]);
    if let Some(converters) = converters {
        check_count(t, converters.len(), arguments.len(), prototype.flags)?;
    }
    let target = invoke::Target { address: this.data.address() as usize, flags: prototype.flags };
    let result = target.call(t, arguments, converters.unwrap_or_default(), result_type.as_ref())?;
    if let Some(check) = this.error_check.get() {
        let arguments = Tuple::from_slice(arguments);
        let verdict = call!(t, &check, &result, this, &arguments)?;
        if !verdict.is(&arguments.as_value()) {
            return Ok(verdict);
        }
    }
    match bound {
        Some(bound) => Ok(bound.outputs(t)?.unwrap_or(result)),
        None => Ok(result),
    }
}

#[inline]
fn check_count(t: &Thread, required: usize, given: usize, flags: u32) -> PyResult<()> {
    let may_be_variadic = flags & prototype::CDECL != 0;
    if given < required || given > required && !may_be_variadic {
        let (bound, plural) = (if may_be_variadic { "at least " } else { "" }, plural(required));
        raise!(t, TypeError, "this function takes {bound}{required} argument{plural} ({given} given)");
    }
    Ok(())
}

#[slot(Function, truth)]
fn truth(this: &CData) -> bool {
    !this.address().is_null()
}

#[slot(Function, repr)]
fn repr(this: &Value) -> String {
    format!("<{} object at {:#x}>", this.type_name(), this.word())
}

/// The types of the arguments, or None.
#[getter(Function, "argtypes")]
fn argument_types(t: &Thread, this: &Function) -> PyResult {
    Ok(this.argument_types(prototype_of(t, this.class())?).map(|types| types.declared.clone()).into())
}

#[setter(Function, "argtypes")]
fn set_argument_types(t: &Thread, this: &Function, value: Option<&Value>) -> PyResult<()> {
    let types = value.and_then(Value::unless_none).map(|value| ArgumentTypes::new(t, value)).transpose()?;
    if let (Some(parameters), Some(types)) = (this.parameters.get(), &types) {
        parameters.check(t, types)?;
    }
    this.argument_types.set(types);
    Ok(())
}

/// The type of the result, or None for void.
#[getter(Function, "restype")]
fn result_type(t: &Thread, this: &Function) -> PyResult {
    Ok(this.result_type(prototype_of(t, this.class())?).map(|result| result.declared).into())
}

#[setter(Function, "restype")]
fn set_result_type(t: &Thread, this: &Function, value: Option<&Value>) -> PyResult<()> {
    this.result_type.set(value.map(|value| ResultType::new(t, value, "restype")).transpose()?);
    Ok(())
}

/// What is called with the result, the function and the arguments after each call, or None.
#[getter(Function, "errcheck")]
fn error_check(this: &Function) -> Value {
    this.error_check.get().into()
}

#[setter(Function, "errcheck")]
fn set_error_check(t: &Thread, this: &Function, value: Option<&Value>) -> PyResult<()> {
    if value.is_some_and(|value| !ops::is_callable(value)) {
        raise!(t, TypeError, "the errcheck attribute must be callable");
    }
    this.error_check.set(value.cloned());
    Ok(())
}
