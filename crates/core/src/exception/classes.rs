//! The built-in exception classes.

use super::BaseException;
use crate::class;

#[class("GeneratorExit", base = BaseException, subclassable)]
pub struct GeneratorExit;
#[class("KeyboardInterrupt", base = BaseException, subclassable)]
pub struct KeyboardInterrupt;
#[class("SystemExit", base = BaseException, subclassable)]
pub struct SystemExit;
#[class("BaseExceptionGroup", base = BaseException, subclassable)]
pub struct BaseExceptionGroup;
#[class("Exception", base = BaseException, subclassable)]
pub struct Exception;
#[class("ArithmeticError", base = Exception, subclassable)]
pub struct ArithmeticError;
#[class("FloatingPointError", base = ArithmeticError, subclassable)]
pub struct FloatingPointError;
#[class("OverflowError", base = ArithmeticError, subclassable)]
pub struct OverflowError;
#[class("ZeroDivisionError", base = ArithmeticError, subclassable)]
pub struct ZeroDivisionError;
#[class("AssertionError", base = Exception, subclassable)]
pub struct AssertionError;
#[class("AttributeError", base = Exception, subclassable)]
pub struct AttributeError;
#[class("BufferError", base = Exception, subclassable)]
pub struct BufferError;
#[class("EOFError", base = Exception, subclassable)]
pub struct EOFError;
#[class("ImportError", base = Exception, subclassable)]
pub struct ImportError;
#[class("ModuleNotFoundError", base = ImportError, subclassable)]
pub struct ModuleNotFoundError;
#[class("LookupError", base = Exception, subclassable)]
pub struct LookupError;
#[class("IndexError", base = LookupError, subclassable)]
pub struct IndexError;
#[class("KeyError", base = LookupError, subclassable)]
pub struct KeyError;
#[class("MemoryError", base = Exception, subclassable)]
pub struct MemoryError;
#[class("NameError", base = Exception, subclassable)]
pub struct NameError;
#[class("UnboundLocalError", base = NameError, subclassable)]
pub struct UnboundLocalError;
#[class("OSError", base = Exception, subclassable)]
pub struct OSError;
#[class("BlockingIOError", base = OSError, subclassable)]
pub struct BlockingIOError;
#[class("ReferenceError", base = Exception, subclassable)]
pub struct ReferenceError;
#[class("RuntimeError", base = Exception, subclassable)]
pub struct RuntimeError;
#[class("NotImplementedError", base = RuntimeError, subclassable)]
pub struct NotImplementedError;
#[class("PythonFinalizationError", base = RuntimeError, subclassable)]
pub struct PythonFinalizationError;
#[class("RecursionError", base = RuntimeError, subclassable)]
pub struct RecursionError;
#[class("StopAsyncIteration", base = Exception, subclassable)]
pub struct StopAsyncIteration;
#[class("StopIteration", base = Exception, subclassable)]
pub struct StopIteration;
#[class("SyntaxError", base = Exception, subclassable)]
pub struct SyntaxError;
#[class("SystemError", base = Exception, subclassable)]
pub struct SystemError;
#[class("TypeError", base = Exception, subclassable)]
pub struct TypeError;
#[class("ValueError", base = Exception, subclassable)]
pub struct ValueError;
#[class("UnicodeError", base = ValueError, subclassable)]
pub struct UnicodeError;
#[class("UnicodeDecodeError", base = UnicodeError, subclassable)]
pub struct UnicodeDecodeError;
#[class("UnicodeEncodeError", base = UnicodeError, subclassable)]
pub struct UnicodeEncodeError;
#[class("UnicodeTranslateError", base = UnicodeError, subclassable)]
pub struct UnicodeTranslateError;
#[class("Warning", base = Exception, subclassable)]
pub struct Warning;
#[class("BytesWarning", base = Warning, subclassable)]
pub struct BytesWarning;
#[class("DeprecationWarning", base = Warning, subclassable)]
pub struct DeprecationWarning;
#[class("EncodingWarning", base = Warning, subclassable)]
pub struct EncodingWarning;
#[class("FutureWarning", base = Warning, subclassable)]
pub struct FutureWarning;
#[class("ImportWarning", base = Warning, subclassable)]
pub struct ImportWarning;
#[class("PendingDeprecationWarning", base = Warning, subclassable)]
pub struct PendingDeprecationWarning;
#[class("ResourceWarning", base = Warning, subclassable)]
pub struct ResourceWarning;
#[class("RuntimeWarning", base = Warning, subclassable)]
pub struct RuntimeWarning;
#[class("SyntaxWarning", base = Warning, subclassable)]
pub struct SyntaxWarning;
#[class("UnicodeWarning", base = Warning, subclassable)]
pub struct UnicodeWarning;
#[class("UserWarning", base = Warning, subclassable)]
pub struct UserWarning;
