"""How objects and calls pass between interpreters.

Interpreters share one heap, but an instance of a Python class leads back to the modules of the interpreter that made
it. So all that crosses, and all that is in `state`, is of built-in classes. An object crosses as a parcel: a pair of
the kind of thing that it is, and what is needed to make it again.
"""

import _thread
import marshal
import sys
from _functools import partial  # type: ignore[import-not-found]
from _opcode_metadata import opmap  # type: ignore[import-not-found]
from types import CodeType, FunctionType, SimpleNamespace, TracebackType

import _subinterpreters  # type: ignore[import-not-found]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections import deque
    from collections.abc import Callable, Iterator
    from typing import Any

type Parcel = tuple[str, Any]
# An entry of a queue or a channel: its parcel, its unboundop, its sender, and in a channel what that one waits on.
type Item = tuple[Parcel | None, int, int, Any]

# What becomes of a queued item whose sender has ended.
REMOVE, ERROR, REPLACE = 1, 2, 3
GENERATOR_FLAGS, VARIADIC_FLAGS = 0x2A0, 0x0C

current: Callable[[], int] = _subinterpreters.current
state: SimpleNamespace = _subinterpreters.shared.setdefault(
    "state", SimpleNamespace(lock=_thread.RLock(), interpreters={}, queues={}, channels={}, last_ids={})
)
# Classes whose instances stand for something shared. Each gives the module and the function that remake an instance,
# and that function's arguments.
handles: dict[type, Callable[[Any], tuple[str, str, tuple[object, ...]]]] = {}
_main_scripts: dict[str, dict[str, Any]] = {}


class NotShareableError(TypeError):
    """An object cannot be passed to another interpreter."""

    __module__ = "concurrent.interpreters"


def parse_id(value: object, kind: str) -> int:
    if not hasattr(type(value), "__index__"):
        raise TypeError(f"{kind} ID must be an int, got {type(value).__name__}")
    number: int = range(value).stop  # type: ignore[call-overload]
    if number.bit_length() > 63:
        raise OverflowError("int too big to convert")
    if number < 0:
        raise ValueError(f"{kind} ID must be a non-negative int, got {value!r}")
    return number


def new_id(kind: str, first: int) -> int:
    with state.lock:
        number: int = state.last_ids.get(kind, first - 1) + 1
        state.last_ids[kind] = number
    return number


def resolve_policy(unboundop: int, fallback: int, default_unboundop: int, default_fallback: int) -> tuple[int, int]:
    """A negative argument asks for the default."""
    if unboundop >= 0 and unboundop not in (REMOVE, ERROR, REPLACE):
        raise ValueError(f"unsupported unboundop {unboundop}")
    if fallback > 1:
        raise ValueError(f"unsupported fallback {fallback}")
    return (default_unboundop if unboundop < 0 else unboundop), (default_fallback if fallback < 0 else fallback)


def open_item(item: Item) -> tuple[object, int | None]:
    parcel, unboundop, _, _ = item
    return (None, unboundop) if parcel is None else (unpack(parcel), None)


def unbind_items(items: deque[Item]) -> None:
    """Withdraws what this interpreter, which is ending, has sent."""
    for _ in range(len(items)):
        _, unboundop, sender, receipt = item = items.popleft()
        if sender != current():
            items.append(item)
        elif unboundop != REMOVE:
            items.append((None, unboundop, sender, receipt))
        elif receipt:
            receipt.settled.release()


def at_end(function: Callable[[], None]) -> None:
    if current() != 0:
        import atexit

        atexit.register(function)


# Parcels.


def is_shareable(obj: object) -> bool:
    """Whether an object's class can pass between interpreters without being pickled."""
    return type(obj) in (tuple, memoryview) or type(obj) in handles or _subinterpreters.is_plain(obj)


def _instructions(code: CodeType) -> Iterator[tuple[int, int]]:
    extension = 0
    for opcode, low in zip(code.co_code[::2], code.co_code[1::2], strict=True):
        argument = extension | low
        extension = argument << 8 if opcode == opmap["EXTENDED_ARG"] else 0
        yield opcode, argument


def _is_stateless(function: FunctionType) -> bool:
    code = function.__code__
    if function.__defaults__ or function.__kwdefaults__ or code.co_freevars:
        return False
    names = {code.co_names[at >> 1] for opcode, at in _instructions(code) if opcode == opmap["LOAD_GLOBAL"]}
    builtins = function.__builtins__
    return all(name in builtins and name not in function.__globals__ for name in names)


def check_script(code: CodeType) -> None:
    """Refuses code that could not be the body of a module."""
    if code.co_freevars:
        raise ValueError("closures not supported")
    if code.co_argcount or code.co_kwonlyargcount or code.co_flags & VARIADIC_FLAGS:
        raise ValueError("code with args not supported")
    returns_value, is_none = bool(code.co_flags & GENERATOR_FLAGS), False
    for opcode, argument in _instructions(code):
        returns_value |= opcode == opmap["RETURN_VALUE"] and not is_none
        is_none = opcode == opmap["LOAD_CONST"] and code.co_consts[argument] is None
    if returns_value:
        raise ValueError("code that returns a value is not a script")


def pack(obj: object, may_copy: bool) -> Parcel:
    """`may_copy` admits functions with no state, and whatever can be pickled."""
    if _subinterpreters.is_plain(obj):
        return "plain", obj
    if type(obj) is tuple:
        return "tuple", [pack(item, may_copy) for item in obj]
    if type(obj) in handles:
        # The original goes along, to keep what it stands for alive.
        return "handle", (*handles[type(obj)](obj), obj)
    if type(obj) is memoryview:
        return "view", memoryview(obj)
    if not may_copy:
        raise NotShareableError(f"{obj!r} does not support cross-interpreter data")
    if type(obj) is FunctionType and _is_stateless(obj):
        return "function", marshal.dumps(obj.__code__)
    import pickle

    try:
        return "pickle", (pickle.dumps(obj), getattr(sys.modules.get("__main__"), "__file__", None))
    except Exception as error:
        raise NotShareableError(f"{obj!r} does not support cross-interpreter data") from error


def unpack(parcel: Parcel) -> Any:  # noqa: ANN401
    kind, contents = parcel
    if kind == "plain":
        return bytes(memoryview(contents)) if type(contents) is bytes else contents
    match parcel:
        case "tuple", items:
            return tuple(map(unpack, items))
        case "view", view:
            return memoryview(view)
        case "handle", (module, function, arguments, _):
            __import__(module)
            return getattr(sys.modules[module], function)(*arguments)
        case "function", code:
            return FunctionType(marshal.loads(code), _main_namespace())
    try:
        return _unpickle(*contents)
    except Exception as error:
        raise NotShareableError("object could not be unpickled") from error


def _unpickle(data: bytes, script: str | None) -> object:
    """What the sender's `__main__` defines is found by running its script again, apart and under another name."""
    import pickle

    if b"__main__" not in data:
        return pickle.loads(data)
    import io

    class Unpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> object:
            outer, *inner = name.split(".")
            if module != "__main__" or outer in _main_namespace() or script is None:
                return super().find_class(module, name)
            if script not in _main_scripts:
                import runpy

                _main_scripts[script] = runpy.run_path(script, run_name="<fake __main__>")
            found = _main_scripts[script][outer]
            for part in inner:
                found = getattr(found, part)
            return found

    return Unpickler(io.BytesIO(data)).load()


# What runs in the other interpreter.


def _main_namespace() -> dict[str, Any]:
    return vars(sys.modules["__main__"])


def describe(error: BaseException, traceback: TracebackType | None) -> SimpleNamespace:
    """What another interpreter is told of an exception."""
    from traceback import format_exception

    kind = type(error)
    names = SimpleNamespace(__name__=kind.__name__, __qualname__=kind.__qualname__, __module__=str(kind.__module__))
    prefix = "" if names.__module__ in ("builtins", "__main__") else f"{names.__module__}."
    try:
        message = "".join(str(error))
    except Exception:
        message = "<exception str() failed>"
    display = "".join(format_exception(kind, error, traceback)).removesuffix("\n")
    formatted = f"{prefix}{kind.__qualname__}: {message}"
    return SimpleNamespace(type=names, msg=message, formatted=formatted, errdisplay=display)


def _calling(function: Callable[[], object]) -> CodeType:
    """Code that makes a call from a frame of `__main__`, as `eval` and `dir` need, and binds no name there."""
    return compile("'function'.__call__()", "<call>", "eval").replace(co_consts=(function,))


def serve(variables: dict[str, Parcel], script: bytes | None, call: dict[str, Parcel]) -> tuple[str, Any]:
    """Sets variables of `__main__`, then runs a script or makes a call.

    Gives "returned" and a parcel, "raised" and a description, or the name of what could not cross and why.
    """
    part, parts = "variables", []
    try:
        _main_namespace().update({name: unpack(parcel) for name, parcel in variables.items()})
        for part in call:
            parts.append(unpack(call[part]))
    except Exception as error:
        return part, _reason(error)
    code = marshal.loads(script) if script else None
    if call:
        function, args, kwargs = parts
        code = _calling(partial(function, *args, **dict(kwargs)))
    try:
        result = code and eval(code, _main_namespace())
    except BaseException as error:
        traceback = error.__traceback__
        for _ in range(2 if call else 1):
            traceback = traceback and traceback.tb_next
        return "raised", describe(error, traceback)
    try:
        return "returned", pack(result, may_copy=True)
    except Exception as error:
        return "return value", _reason(error)


def _reason(error: BaseException) -> str:
    return ": ".join(describe(link, None).formatted for link in (error, error.__cause__) if link)
