//! What a program declares of a function: its flags, and the types of its arguments and result.

use super::conversion::Converter;
use crate::CTYPES;
use taipan_core::prelude::*;

pub const CDECL: u32 = 1;
/// The GIL stays held, and an exception that the function leaves is raised.
pub const PYTHON_API: u32 = 4;
pub const USE_ERRNO: u32 = 8;
/// Means something only on Windows.
const USE_LAST_ERROR: u32 = 16;

pub const MAX_ARGUMENTS: usize = 1024;

#[module_init(CTYPES)]
fn add_constants(_t: &Thread, module: &Module) -> PyResult<()> {
    module.add("FUNCFLAG_CDECL", CDECL);
    module.add("FUNCFLAG_PYTHONAPI", PYTHON_API);
    module.add("FUNCFLAG_USE_ERRNO", USE_ERRNO);
    module.add("FUNCFLAG_USE_LASTERROR", USE_LAST_ERROR);
    module.add("CTYPES_MAX_ARGCOUNT", MAX_ARGUMENTS);
    Ok(())
}

#[derive(Trace)]
pub struct Prototype {
    pub flags: u32,
    pub argument_types: Option<Ref<ArgumentTypes>>,
    pub result_type: Option<ResultType>,
}

impl Prototype {
    pub fn declared_in(t: &Thread, namespace: &Dict) -> PyResult<Self> {
        let Some(flags) = namespace.get_str(intern!("_flags_")).filter(number::is_int) else {
            raise!(t, TypeError, "class must define _flags_ which must be an integer");
        };
        let (arguments, result) = (namespace.get_str(intern!("_argtypes_")), namespace.get_str(intern!("_restype_")));
        Ok(Self {
            flags: number::to_u64_masked(t, &flags)? as u32,
            argument_types: arguments.map(|declared| ArgumentTypes::new(t, &declared)).transpose()?,
            result_type: result.map(|declared| ResultType::new(t, &declared, "_restype_")).transpose()?,
        })
    }
}

/// The argument types of a C function.
#[class("_ctypes.ArgumentTypes")]
pub struct ArgumentTypes {
    header: Header,
    pub declared: Value,
    /// The items that `declared` had when it was given.
    pub classes: Ref<Tuple>,
    pub converters: Vec<Converter>,
}

impl ArgumentTypes {
    pub fn new(t: &Thread, declared: &Value) -> PyResult<Ref<Self>> {
        let Some(classes) = t.catch::<exception::Exception, _>(Tuple::from_iterable(t, declared))? else {
            raise!(t, TypeError, "_argtypes_ must be a sequence of types");
        };
        if classes.len() > MAX_ARGUMENTS {
            let message =
                format_args!("_argtypes_ has too many arguments ({}), maximum is {MAX_ARGUMENTS}", classes.len());
            return Err(exception::raise_formatted(t, &*super::invoke::argument_error(t)?, message));
        }
        let converter = |(at, class)| match ops::find_attribute(t, class, intern!("from_param"))? {
            Some(from_param) => Ok(Converter::new(from_param)),
            None => raise!(t, TypeError, "item {} in _argtypes_ has no from_param method", at + 1usize),
        };
        let converters = classes.as_slice().iter().enumerate().map(converter).collect::<PyResult<_>>()?;
        Ok(Self { header: Header::new(), declared: declared.clone(), classes, converters }.allocate())
    }
}

#[derive(Clone, Trace)]
pub struct ResultType {
    /// A C type, `None` for void, or a function that is given an int.
    pub declared: Value,
    /// Its `_check_retval_`.
    pub check: Option<Value>,
}

impl ResultType {
    pub fn new(t: &Thread, declared: &Value, attribute: &str) -> PyResult<Self> {
        if !declared.is_none() && !ops::is_callable(declared) {
            raise!(t, TypeError, "{attribute} must be a type, a callable, or None");
        }
        Ok(Self { declared: declared.clone(), check: ops::find_attribute(t, declared, intern!("_check_retval_"))? })
    }
}
