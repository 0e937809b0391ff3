//! The built-in exception classes that add no fields to their bases.

use super::{BaseException, ImportError, NameError, OSError, SyntaxError};
use crate::class;

/// Raised inside a generator or coroutine that is being closed.
#[class("GeneratorExit", base = BaseException, subclassable)]
pub struct GeneratorExit;

/// The user pressed the interrupt key.
#[class("KeyboardInterrupt", base = BaseException, subclassable)]
pub struct KeyboardInterrupt;

/// The base of every exception that does not mean to end the program.
#[class("Exception", base = BaseException, subclassable)]
pub struct Exception;

/// The base of the errors of arithmetic.
#[class("ArithmeticError", base = Exception, subclassable)]
pub struct ArithmeticError;

/// A floating-point operation failed.
#[class("FloatingPointError", base = ArithmeticError, subclassable)]
pub struct FloatingPointError;

/// A number is too large for where it must go.
#[class("OverflowError", base = ArithmeticError, subclassable)]
pub struct OverflowError;

/// A divisor was zero.
#[class("ZeroDivisionError", base = ArithmeticError, subclassable)]
pub struct ZeroDivisionError;

/// An assert statement found its condition false.
#[class("AssertionError", base = Exception, subclassable)]
pub struct AssertionError;

/// A buffer cannot do what was asked of it.
#[class("BufferError", base = Exception, subclassable)]
pub struct BufferError;

/// The input ended before anything could be read.
#[class("EOFError", base = Exception, subclassable)]
pub struct EOFError;

/// No module has the name that was imported.
#[class("ModuleNotFoundError", base = ImportError, subclassable)]
pub struct ModuleNotFoundError;

/// The base of the errors for a missing key or index.
#[class("LookupError", base = Exception, subclassable)]
pub struct LookupError;

/// An index lies outside its sequence.
#[class("IndexError", base = LookupError, subclassable)]
pub struct IndexError;

/// A mapping does not have the key.
#[class("KeyError", base = LookupError, subclassable)]
pub struct KeyError;

/// There is not enough memory.
#[class("MemoryError", base = Exception, subclassable)]
pub struct MemoryError;

/// A local variable was read before it had a value.
#[class("UnboundLocalError", base = NameError, subclassable)]
pub struct UnboundLocalError;

/// The operation would have had to wait.
#[class("BlockingIOError", base = OSError, subclassable)]
pub struct BlockingIOError;

/// There is no such child process.
#[class("ChildProcessError", base = OSError, subclassable)]
pub struct ChildProcessError;

/// The base of the errors of connections.
#[class("ConnectionError", base = OSError, subclassable)]
pub struct ConnectionError;

/// The other end has stopped reading.
#[class("BrokenPipeError", base = ConnectionError, subclassable)]
pub struct BrokenPipeError;

/// The connection was aborted.
#[class("ConnectionAbortedError", base = ConnectionError, subclassable)]
pub struct ConnectionAbortedError;

/// The other end would not accept the connection.
#[class("ConnectionRefusedError", base = ConnectionError, subclassable)]
pub struct ConnectionRefusedError;

/// The other end reset the connection.
#[class("ConnectionResetError", base = ConnectionError, subclassable)]
pub struct ConnectionResetError;

/// Something already has that path.
#[class("FileExistsError", base = OSError, subclassable)]
pub struct FileExistsError;

/// Nothing has that path.
#[class("FileNotFoundError", base = OSError, subclassable)]
pub struct FileNotFoundError;

/// A signal cut a system call short.
#[class("InterruptedError", base = OSError, subclassable)]
pub struct InterruptedError;

/// The path names a directory, where a file is needed.
#[class("IsADirectoryError", base = OSError, subclassable)]
pub struct IsADirectoryError;

/// The path does not name a directory, where one is needed.
#[class("NotADirectoryError", base = OSError, subclassable)]
pub struct NotADirectoryError;

/// The process lacks the right to do that.
#[class("PermissionError", base = OSError, subclassable)]
pub struct PermissionError;

/// There is no such process.
#[class("ProcessLookupError", base = OSError, subclassable)]
pub struct ProcessLookupError;

/// The time allowed ran out.
#[class("TimeoutError", base = OSError, subclassable)]
pub struct TimeoutError;

/// A weak proxy was used after its object had gone.
#[class("ReferenceError", base = Exception, subclassable)]
pub struct ReferenceError;

/// An error that fits no other class.
#[class("RuntimeError", base = Exception, subclassable)]
pub struct RuntimeError;

/// An operation is left for a subclass, or for later, to supply.
#[class("NotImplementedError", base = RuntimeError, subclassable)]
pub struct NotImplementedError;

/// The interpreter is shutting down and can no longer do that.
#[class("PythonFinalizationError", base = RuntimeError, subclassable)]
pub struct PythonFinalizationError;

/// Calls nested too deeply.
#[class("RecursionError", base = RuntimeError, subclassable)]
pub struct RecursionError;

/// An asynchronous iterator has no more items.
#[class("StopAsyncIteration", base = Exception, subclassable)]
pub struct StopAsyncIteration;

/// Source code is wrongly indented.
#[class("IndentationError", base = SyntaxError, subclassable)]
pub struct IndentationError;

/// Indentation mixes tabs and spaces ambiguously.
#[class("TabError", base = IndentationError, subclassable)]
pub struct TabError;

/// Source code stops before it is complete.
#[class("_IncompleteInputError", base = SyntaxError, subclassable)]
pub struct IncompleteInputError;

/// The interpreter or an extension module broke one of its own rules.
#[class("SystemError", base = Exception, subclassable)]
pub struct SystemError;

/// A value is of the wrong type.
#[class("TypeError", base = Exception, subclassable)]
pub struct TypeError;

/// A value is of the right type, but unsuitable.
#[class("ValueError", base = Exception, subclassable)]
pub struct ValueError;

/// The base of the errors of encoding and decoding.
#[class("UnicodeError", base = ValueError, subclassable)]
pub struct UnicodeError;

/// The base of every category of warning.
#[class("Warning", base = Exception, subclassable)]
pub struct Warning;

/// Warns that bytes were treated as text.
#[class("BytesWarning", base = Warning, subclassable)]
pub struct BytesWarning;

/// Warns developers that a feature is going away.
#[class("DeprecationWarning", base = Warning, subclassable)]
pub struct DeprecationWarning;

/// Warns that the locale was left to choose an encoding.
#[class("EncodingWarning", base = Warning, subclassable)]
pub struct EncodingWarning;

/// Warns users that behaviour is going to change.
#[class("FutureWarning", base = Warning, subclassable)]
pub struct FutureWarning;

/// Warns of a likely mistake in importing.
#[class("ImportWarning", base = Warning, subclassable)]
pub struct ImportWarning;

/// Warns that a feature is going to be deprecated.
#[class("PendingDeprecationWarning", base = Warning, subclassable)]
pub struct PendingDeprecationWarning;

/// Warns that a resource was not released.
#[class("ResourceWarning", base = Warning, subclassable)]
pub struct ResourceWarning;

/// Warns of doubtful behaviour at run time.
#[class("RuntimeWarning", base = Warning, subclassable)]
pub struct RuntimeWarning;

/// Warns of doubtful source code.
#[class("SyntaxWarning", base = Warning, subclassable)]
pub struct SyntaxWarning;

/// Warns of a doubtful use of Unicode.
#[class("UnicodeWarning", base = Warning, subclassable)]
pub struct UnicodeWarning;

/// The category of warnings that name no other.
#[class("UserWarning", base = Warning, subclassable)]
pub struct UserWarning;
