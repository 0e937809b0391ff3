"""The low-level half of `concurrent.interpreters`."""

import marshal
import sys
from types import CodeType, FunctionType, SimpleNamespace

import _crossinterpreter as _cross
import _subinterpreters  # type: ignore[import-not-found]
from _crossinterpreter import NotShareableError as NotShareableError
from _crossinterpreter import is_shareable as is_shareable

WHENCE_UNKNOWN, WHENCE_RUNTIME, WHENCE_LEGACY_CAPI, WHENCE_CAPI, WHENCE_XI, WHENCE_STDLIB = range(6)

_FLAGS = (
    "use_main_obmalloc",
    "allow_fork",
    "allow_exec",
    "allow_threads",
    "allow_daemon_threads",
    "check_multi_interp_extensions",
)
_EMPTY: dict[str, object] = {**dict.fromkeys(_FLAGS, False), "gil": "default"}
_LEGACY = _EMPTY | dict.fromkeys(_FLAGS[:-1], True) | {"gil": "shared"}
_ISOLATED = _EMPTY | {"allow_threads": True, "check_multi_interp_extensions": True, "gil": "own"}
_CONFIGS = {"": _ISOLATED, "default": _ISOLATED, "isolated": _ISOLATED, "legacy": _LEGACY, "empty": _EMPTY}
_NOTHING: dict[str, object] = {}

_lock = _cross.state.lock
_records: dict[int, SimpleNamespace] = _cross.state.interpreters


class InterpreterError(Exception):
    """An operation on an interpreter failed."""

    __module__ = "concurrent.interpreters"


class InterpreterNotFoundError(InterpreterError):
    """There is no such interpreter."""

    __module__ = "concurrent.interpreters"


def _record(id: int, config: dict[str, object], is_counted: bool) -> None:
    """`is_counted` says that the interpreter ends with its last reference."""
    whence = WHENCE_STDLIB if id else WHENCE_RUNTIME
    record = SimpleNamespace(id=id, whence=whence, config=config, is_running=not id, references=0)
    record.is_counted = is_counted
    _records.setdefault(id, record)


_record(0, _LEGACY | {"gil": "own"}, is_counted=False)


def _find(id: object, restrict: bool = False, action: str = "") -> SimpleNamespace:
    record = _records.get(_cross.parse_id(id, "interpreter"))
    if record is None:
        raise InterpreterNotFoundError(f"unrecognized interpreter ID {id!r}")
    if restrict and record.whence != WHENCE_STDLIB:
        raise InterpreterError(f"cannot {action} unrecognized interpreter {id!r}")
    return record


def _checked(config: dict[str, object]) -> dict[str, object]:
    for name in _EMPTY:
        if name not in config:
            raise ValueError(f"missing config key: {name!r}")
        if type(config[name]) is not (str if name == "gil" else bool):
            raise TypeError(f"invalid config type: {name}")
    if config["gil"] not in ("default", "shared", "own"):
        raise ValueError(f"unsupported interpreter config .gil value {config['gil']!r}")
    if extra := {name: value for name, value in config.items() if name not in _EMPTY}:
        raise ValueError(f"config dict has {len(extra)} extra item{'s' * (len(extra) > 1)} ({extra!r})")
    return dict(config)


def new_config(name: str = "isolated", /, **overrides: object) -> SimpleNamespace:
    """Return the settings called "isolated", "legacy" or "empty", with some changed."""
    if str.encode(name).decode() not in _CONFIGS:
        raise ValueError(f"unsupported config name {name!r}")
    return SimpleNamespace(**_checked(_CONFIGS[name] | overrides))


def get_config(id: int, *, restrict: bool = False) -> SimpleNamespace:
    """Return the settings that an interpreter was made with."""
    return SimpleNamespace(**_find(id, restrict, "get the config of").config)


def create(config: object = None, *, reqrefs: bool = False) -> int:
    """Start an interpreter, and return its id. With reqrefs, it ends when its last reference is given up."""
    settings = _checked(vars(new_config(config or "") if config is None or isinstance(config, str) else config))
    sys.audit("cpython.PyInterpreterState_New")
    try:
        if not (settings["use_main_obmalloc"] or settings["check_multi_interp_extensions"]):
            raise RuntimeError("per-interpreter obmalloc does not support single-phase init extension modules")
        id: int = _subinterpreters.create(*(settings[name] for name in _FLAGS[1:5]))
    except RuntimeError as error:
        raise InterpreterError("interpreter creation failed") from error
    _record(id, settings, bool(reqrefs))
    return id


def destroy(id: int, *, restrict: bool = False) -> None:
    """End an interpreter that is not running."""
    with _lock:
        record = _find(id, restrict, "destroy")
        if record.id == _cross.current():
            raise InterpreterError("cannot destroy the current interpreter")
        if record.is_running:
            raise InterpreterError("interpreter running")
        record.is_running = True
    try:
        _subinterpreters.destroy(record.id)
    finally:
        del _records[record.id]


def incref(id: int, *, implieslink: bool = False, restrict: bool = False) -> None:
    """Count a reference to an interpreter."""
    with _lock:
        record = _find(id, restrict, "incref")
        record.is_counted |= bool(implieslink)
        record.references += 1


def decref(id: int, *, restrict: bool = False) -> None:
    """Give up a reference to an interpreter."""
    # At exit, the runtime has ended the others, and this module may have been emptied.
    if _cross is None or sys.is_finalizing() and _cross.current() == 0:
        return
    with _lock:
        record = _find(id, restrict, "decref")
        record.references -= 1
    if record.is_counted and not record.references and not record.is_running and record.id != _cross.current():
        destroy(id)


def list_all(*, require_ready: bool = False) -> list[tuple[int, int]]:
    """Return the id and the origin of each interpreter."""
    return sorted((id, record.whence) for id, record in _records.copy().items())


def get_current() -> tuple[int, int]:
    """Return the id and the origin of this interpreter."""
    return _cross.current(), WHENCE_STDLIB if _cross.current() else WHENCE_RUNTIME


def get_main() -> tuple[int, int]:
    """Return the id and the origin of the main interpreter."""
    return 0, WHENCE_RUNTIME


def whence(id: int) -> int:
    """Return what made an interpreter."""
    return int(_find(id).whence)


def is_running(id: int, *, restrict: bool = False) -> bool:
    """Whether an interpreter's `__main__` is running."""
    return bool(_find(id, restrict, "check if running for").is_running)


def capture_exception(exc: BaseException | None = None) -> SimpleNamespace | None:
    """Describe an exception in a form that any interpreter can read."""
    if exc is not None and not isinstance(exc, BaseException):
        raise TypeError(f"expected exception, got {exc!r}")
    return None if exc is None else _cross.describe(exc, exc.__traceback__)


def _serve(
    record: SimpleNamespace,
    variables: dict[str, object],
    script: CodeType | None = None,
    call: tuple[object, ...] = (),
) -> tuple[object, SimpleNamespace | None]:
    """Returns the result, or what is known of the exception."""
    parcels = {str.encode(name).decode(): _cross.pack(value, may_copy=False) for name, value in variables.items()}
    names = "func", "args", "kwargs"
    parts = {name: _cross.pack(part, may_copy=True) for name, part in zip(names, call, strict=False)}
    request = parcels, script and marshal.dumps(script), parts
    with _lock:
        if record.is_running:
            raise InterpreterError("interpreter already running")
        record.is_running = True
    try:
        ending, outcome = _subinterpreters.call(record.id, "_crossinterpreter", "serve", *request)
    finally:
        record.is_running = False
    if ending not in ("returned", "raised"):
        raise NotShareableError(f"{ending} not shareable") from Exception(outcome)
    return (None, outcome) if ending == "raised" else (_cross.unpack(outcome), None)


def _require[T](value: object, kinds: type[T] | tuple[type[T], ...], expected: str, function: str, position: int) -> T:
    if not isinstance(value, kinds):
        found = "None" if value is None else type(value).__name__
        raise TypeError(f"_interpreters.{function}() argument {position} must be {expected}, not {found}")
    return value


def _run(function: str, id: int, source: object, shared: object, restrict: bool) -> SimpleNamespace | None:
    variables = _require(shared, dict, "dict", function, 3)
    record = _find(id, restrict, "exec code for")
    if isinstance(source, FunctionType):
        source = source.__code__
    elif isinstance(source, str | bytes | bytearray):
        source = compile(source, "<script>", "exec", dont_inherit=True)
    if not isinstance(source, CodeType):
        raise TypeError(f"unsupported script {source!r}")
    _cross.check_script(source)
    return _serve(record, variables, source)[1]


def exec(id: int, code: object, shared: object = _NOTHING, *, restrict: bool = False) -> SimpleNamespace | None:
    """Run source, code or a function's body in an interpreter's `__main__`. Describe its exception, if any."""
    return _run("exec", id, code, shared, restrict)


def run_string(id: int, script: str, shared: object = _NOTHING, *, restrict: bool = False) -> SimpleNamespace | None:
    """As exec(), for source alone."""
    return _run("run_string", id, _require(script, str, "a string", "run_string", 2), shared, restrict)


def run_func(id: int, func: object, shared: object = _NOTHING, *, restrict: bool = False) -> SimpleNamespace | None:
    """As exec(), for code or a function alone."""
    return _run("run_func", id, _require(func, (FunctionType, CodeType), "a function", "run_func", 2), shared, restrict)


def set___main___attrs(id: int, updates: object, *, restrict: bool = False) -> None:
    """Set variables in an interpreter's `__main__`."""
    variables = _require(updates, dict, "dict", "set___main___attrs", 2)
    record = _find(id, restrict, "update __main__ for")
    if not variables:
        raise ValueError("arg 2 must be a non-empty dict")
    _serve(record, variables)


def call(
    id: int,
    callable: object,
    args: object = (),
    kwargs: object = _NOTHING,
    *,
    preserve_exc: bool = False,
    restrict: bool = False,
) -> tuple[object, SimpleNamespace | None]:
    """Call something in an interpreter. Return the result and None, or None and a description of the exception."""
    positional, keywords = _require(args, tuple, "tuple", "call", 3), _require(kwargs, dict, "dict", "call", 4)
    record = _find(id, restrict, "make a call in")
    if not hasattr(type(callable), "__call__"):  # noqa: B004
        raise TypeError(f"expected a callable, got {callable!r}")
    return _serve(record, {}, call=(callable, tuple(positional), tuple(keywords.items())))
