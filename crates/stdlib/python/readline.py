"""Line editing, history and completion for input().

This has the interface of GNU Readline's module and reads its configuration, but the editor is that of `_pyrepl`.
"""

import operator
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from _line_editor import Editor

type _Path = str | bytes | os.PathLike[str] | os.PathLike[bytes] | None
type _Hook = Callable[[], object] | None
type _Completer = Callable[[str, int], str | None] | None
type _Display = Callable[[str, Sequence[str], int], object] | None

backend = "readline"
# The release of GNU Readline whose interface this follows.
_READLINE_VERSION = _READLINE_RUNTIME_VERSION = 0x0802
_READLINE_LIBRARY_VERSION = "8.2"


class _State:
    """What the editor shares with this module, which is imported far more often than a line is edited."""

    def __init__(self) -> None:
        self.history: list[str] = []
        self.lines_saved = -1
        self.adds_history = True
        self.completer: _Completer = None
        self.delimiters = " \t\n`~!@#$%^&*()-=+[{]}\\|;:'\",<>/?"
        self.completing = (0, 0)
        self.completion_type = 0
        self.display: _Display = None
        self.startup_hook: _Hook = None
        self.pre_input_hook: _Hook = None
        self.variables: dict[str, str] = {}
        # Pairs of keys and an action, as an init file spells them.
        self.bindings: list[tuple[str, str]] = []
        self.init_file: _Path = None
        self.editor: Editor | None = None


_state = _State()


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError("bad argument type for built-in operation")
    if "\0" in value:
        raise ValueError("embedded null character")
    return value


def _callable[T](function: T, name: str) -> T:
    if function is not None and not callable(function):
        raise TypeError(f"set_{name}(func): argument not callable")
    return function


# Configuration.


def parse_and_bind(string: str, /) -> None:
    """Obey one line of an init file."""
    line = _text(string).strip()
    match line.split():
        case [keyword, name, value, *_] if keyword.lower() == "set":
            _state.variables[name.lower()] = value.lower()
        case [first, *_] if not first.startswith(("#", "$")):
            colon = line.find(":", line.find('":') if line.startswith('"') else 1)
            if colon > 0:
                _state.bindings.append((line[:colon], line[colon + 1 :].strip()))


def _holds(condition: str) -> bool:
    terminal = os.environ.get("TERM", "").lower()
    return condition.lower() in {"python", "mode=emacs", f"term={terminal}", f"term={terminal.partition('-')[0]}"}


def _obey_file(path: str, outer: tuple[str, ...] = ()) -> None:
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
        lines = file.read().replace("\0", "").split("\n")
    conditions: list[bool] = []
    for line in lines:
        match line.strip().split(maxsplit=1):
            case ["$if", condition]:
                conditions.append(_holds(condition))
            case ["$else", *_] if conditions:
                conditions[-1] = not conditions[-1]
            case ["$endif", *_]:
                del conditions[-1:]
            case _ if not all(conditions):
                pass
            case ["$include", other]:
                if (other := os.path.expanduser(other)) not in outer and os.access(other, os.R_OK):
                    _obey_file(other, (*outer, path))
            case _:
                parse_and_bind(line)


def read_init_file(filename: _Path = None, /) -> None:
    """Obey an init file: by default the last one read, $INPUTRC, ~/.inputrc or /etc/inputrc."""
    if filename is None:
        sys.audit("open", "<readline_init_file>", "r", 0)
    own = os.path.expanduser("~/.inputrc")
    default = _state.init_file or os.environ.get("INPUTRC") or (own if os.path.exists(own) else "/etc/inputrc")
    path = os.fsdecode(default if filename is None else filename)
    _obey_file(os.path.expanduser(path))
    _state.init_file = path


# History.


def _history_path(filename: _Path, mode: str) -> str:
    sys.audit("open", "~/.history" if filename is None else filename, mode, 0)
    return os.path.expanduser("~/.history") if filename is None else os.fsdecode(filename)


def _last(count: int, lines: list[str]) -> list[str]:
    return lines[max(len(lines) - count, 0) :] if count >= 0 else lines


def _encode(lines: list[str]) -> bytes:
    return os.fsencode("".join(line + "\n" for line in lines))


def _load(path: str) -> list[str]:
    with open(path, "rb") as file:
        text = os.fsdecode(file.read()).removeprefix("\ufeff")
    return [line for raw in text.split("\n") if (line := raw.removesuffix("\r"))]


def _save(path: str, lines: list[str]) -> None:
    """A regular file is replaced in one step, so that a failure leaves the old history."""
    path = os.path.realpath(path)
    is_replaceable = os.path.isfile(path) and os.access(os.path.dirname(path), os.W_OK)
    staging = f"{path}-{os.getpid()}.tmp" if is_replaceable else path
    with open(staging, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(_encode(_last(_state.lines_saved, lines)))
    if staging != path:
        os.replace(staging, path)


def _remember(lines: list[str]) -> None:
    _state.history += lines
    if (size := _state.variables.get("history-size", "")).isdecimal():
        _state.history[:] = _last(int(size), _state.history)


def read_history_file(filename: _Path = None, /) -> None:
    """Add a file's lines to the history. The default is ~/.history."""
    _remember(_load(_history_path(filename, "r")))


def write_history_file(filename: _Path = None, /) -> None:
    """Replace a file with the history. The default is ~/.history."""
    _save(_history_path(filename, "w"), _state.history)


def append_history_file(nelements: int, filename: _Path = None, /) -> None:
    """Add the last lines of the history to a file that exists. The default is ~/.history."""
    if operator.index(nelements) < 0:
        raise ValueError("nelements must be positive")
    path = _history_path(filename, "a")
    with open(os.open(path, os.O_WRONLY | os.O_APPEND), "wb") as file:
        file.write(_encode(_last(nelements, _state.history)))
    if _state.lines_saved >= 0:
        _save(path, _load(path))


def set_history_length(length: int, /) -> None:
    """Limit the lines that a history file keeps. A negative number is no limit."""
    _state.lines_saved = operator.index(length)


def get_history_length() -> int:
    """Give the limit on the lines that a history file keeps."""
    return _state.lines_saved


def get_current_history_length() -> int:
    """Give the number of lines in the history."""
    return len(_state.history)


def add_history(string: str, /) -> None:
    """Add a line to the history."""
    _remember([_text(string)])


def clear_history() -> None:
    """Empty the history."""
    _state.history.clear()


def get_history_item(index: int, /) -> str | None:
    """Give a line of the history, counting from 1, or None."""
    return _state.history[index - 1] if 0 < operator.index(index) <= len(_state.history) else None


def _position(pos: int) -> int:
    if operator.index(pos) < 0:
        raise ValueError("History index cannot be negative")
    if pos >= len(_state.history):
        raise ValueError(f"No history item at position {pos}")
    return pos


def remove_history_item(pos: int, /) -> None:
    """Remove a line of the history, counting from 0."""
    del _state.history[_position(pos)]


def replace_history_item(pos: int, line: str, /) -> None:
    """Replace a line of the history, counting from 0."""
    _state.history[_position(pos)] = _text(line)


def set_auto_history(enabled: object, /) -> None:
    """Say whether each line that is entered joins the history."""
    _state.adds_history = bool(enabled)


# Completion.


def set_completer(function: _Completer = None, /) -> None:
    """Have function(text, state) give the completions of text, for state 0, 1, ... until it gives None."""
    _state.completer = _callable(function, "completer")


def get_completer() -> _Completer:
    """Give the function that completes, or None."""
    return _state.completer


def set_completer_delims(string: str, /) -> None:
    """Name the characters that separate the words to complete."""
    _state.delimiters = _text(string)


def get_completer_delims() -> str:
    """Give the characters that separate the words to complete."""
    return _state.delimiters


def get_begidx() -> int:
    """Give the start of the word being completed."""
    return _state.completing[0]


def get_endidx() -> int:
    """Give the end of the word being completed."""
    return _state.completing[1]


def get_completion_type() -> int:
    """Give ord("\\t") while a word is being completed, and ord("?") while its completions are being listed."""
    return _state.completion_type


def set_completion_display_matches_hook(function: _Display = None, /) -> None:
    """Have function(substitution, matches, longest_match_length) list the completions."""
    _state.display = _callable(function, "completion_display_matches_hook")


# The line.


def set_startup_hook(function: _Hook = None, /) -> None:
    """Have a function called before each prompt is shown."""
    _state.startup_hook = _callable(function, "startup_hook")


def set_pre_input_hook(function: _Hook = None, /) -> None:
    """Have a function called after each prompt is shown, before any key is read."""
    _state.pre_input_hook = _callable(function, "pre_input_hook")


def get_line_buffer() -> str:
    """Give the line being edited."""
    return "".join(_state.editor.buffer) if _state.editor else ""


def insert_text(string: str, /) -> None:
    """Insert text at the cursor."""
    text = _text(string)
    if _state.editor:
        _state.editor.insert(text)


def redisplay() -> None:
    """Show the line as it now is."""
    if _state.editor and _state.editor.is_reading:
        _state.editor.refresh()


def _note_line(line: str) -> None:
    """Called with each line that is typed, by the plain prompt too."""
    entry = line.removesuffix("\n")
    if entry and _state.adds_history and _state.history[-1:] != [entry]:
        _remember([entry])


def _edit_line(prompt: object) -> str | None:
    """Called by input(). Gives the line with its newline, "" at the end of the input, or None with no terminal."""
    try:
        if (sys.stdin.fileno(), sys.stdout.fileno()) != (0, 1) or not (os.isatty(0) and os.isatty(1)):
            return None
    except AttributeError, OSError, ValueError:
        return None
    import _line_editor

    sys.stdout.flush()
    if _state.editor and _state.editor.is_reading:
        raise RuntimeError("can't re-enter readline")
    line = _line_editor.read(_state, str(prompt))
    _note_line(line)
    return line


try:
    read_init_file()
except OSError:
    _state.init_file = None
