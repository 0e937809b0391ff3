//! The names of the exceptions in `builtins`.

use taipan_core::exception::*;
use taipan_core::native::BUILTINS;
use taipan_core::prelude::*;

macro_rules! classes {
    ($($class:ident)*) => {
        [$($class::static_type()),*]
    };
}

#[module_init(BUILTINS)]
fn add_exceptions(t: &Thread, builtins: &Module) -> PyResult<()> {
    let classes = classes![
        BaseException BaseExceptionGroup Exception GeneratorExit KeyboardInterrupt SystemExit ArithmeticError
        AssertionError AttributeError BufferError EOFError ImportError LookupError MemoryError NameError OSError
        ReferenceError RuntimeError StopAsyncIteration StopIteration SyntaxError SystemError TypeError ValueError
        Warning FloatingPointError OverflowError ZeroDivisionError BytesWarning DeprecationWarning EncodingWarning
        FutureWarning ImportWarning PendingDeprecationWarning ResourceWarning RuntimeWarning SyntaxWarning
        UnicodeWarning UserWarning BlockingIOError ChildProcessError ConnectionError FileExistsError FileNotFoundError
        InterruptedError IsADirectoryError NotADirectoryError PermissionError ProcessLookupError TimeoutError
        IndentationError IncompleteInputError IndexError KeyError ModuleNotFoundError PythonFinalizationError
        NotImplementedError RecursionError UnboundLocalError UnicodeError BrokenPipeError ConnectionAbortedError
        ConnectionRefusedError ConnectionResetError TabError UnicodeDecodeError UnicodeEncodeError
        UnicodeTranslateError
    ];
    classes.into_iter().for_each(|class| builtins.add(class.name(), class));
    builtins.add("ExceptionGroup", crate::group::exception_group(t)?);
    builtins.add("EnvironmentError", OSError::static_type());
    builtins.add("IOError", OSError::static_type());
    Ok(())
}
