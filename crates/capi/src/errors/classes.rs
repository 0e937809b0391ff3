//! The `PyExc_*` variables, and the making of new exception classes.

use crate::prelude::*;
use taipan_core::Static;

macro_rules! variables {
    ($($name:ident $(= $class:ident)?)*) => { $(variables!(@one $name $($class)? $name);)* };
    (@one $name:ident $class:ident $($unused:ident)?) => {
        const _: () = {
            #[unsafe(export_name = concat!("PyExc_", stringify!($name)))]
            static CLASS: Static<Type> = exception::$class::TYPE;
        };
    };
}

variables! {
    ArithmeticError AssertionError AttributeError BaseException BaseExceptionGroup BlockingIOError BrokenPipeError
    BufferError BytesWarning ChildProcessError ConnectionAbortedError ConnectionError ConnectionRefusedError
    ConnectionResetError DeprecationWarning EOFError EncodingWarning Exception FileExistsError FileNotFoundError
    FloatingPointError FutureWarning GeneratorExit ImportError ImportWarning IndentationError IndexError
    InterruptedError IsADirectoryError KeyError KeyboardInterrupt LookupError MemoryError ModuleNotFoundError
    NameError NotADirectoryError NotImplementedError OSError OverflowError PendingDeprecationWarning PermissionError
    ProcessLookupError PythonFinalizationError RecursionError ReferenceError ResourceWarning RuntimeError
    RuntimeWarning StopAsyncIteration StopIteration SyntaxError SyntaxWarning SystemError SystemExit TabError
    TimeoutError TypeError UnboundLocalError UnicodeDecodeError UnicodeEncodeError UnicodeError
    UnicodeTranslateError UnicodeWarning UserWarning ValueError Warning ZeroDivisionError
    EnvironmentError = OSError IOError = OSError
}

#[export]
fn PyErr_NewExceptionWithDoc(
    t: &Thread,
    name: &str,
    doc: Option<&str>,
    base: Option<&Value>,
    namespace: Option<&Dict>,
) -> PyResult {
    let Some((module, name)) = name.rsplit_once('.') else {
        raise!(t, SystemError, "PyErr_NewException: name must be module.class")
    };
    let namespace = namespace.map_or_else(Dict::new, Dict::to_ref);
    doc.inspect(|&doc| namespace.set_str(intern!("__doc__"), doc.into()));
    namespace.set_default(t, &intern!("__module__").as_value(), &module.into())?;
    let base = base.cloned().unwrap_or_else(|| exception::Exception::static_type().into());
    let bases = base.into_ref::<Tuple>().unwrap_or_else(|base| tuple![base]);
    call!(t, &Type::static_type().as_value(), name, bases, namespace)
}

#[export]
fn PyErr_NewException(t: &Thread, name: &str, base: Option<&Value>, namespace: Option<&Dict>) -> PyResult {
    PyErr_NewExceptionWithDoc(t, name, None, base, namespace)
}
