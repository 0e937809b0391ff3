"""The editor behind `readline`: that of `_pyrepl`, with GNU Readline's bindings and its way of completing."""

import contextlib
import itertools
import os
import re
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from _pyrepl import keymap  # type: ignore[import-not-found]
from _pyrepl.commands import Command  # type: ignore[import-not-found]
from _pyrepl.console import Event  # type: ignore[import-not-found]
from _pyrepl.historical_reader import HistoricalReader  # type: ignore[import-not-found]
from _pyrepl.input import KeymapTranslator  # type: ignore[import-not-found]
from _pyrepl.unix_console import InvalidTerminal, UnixConsole  # type: ignore[import-not-found]

if TYPE_CHECKING:
    from readline import _State

# Readline's names for the commands that `_pyrepl` calls otherwise.
ALIASES = {
    "abort": "cancel",
    "accept-line": "accept",
    "backward-char": "left",
    "backward-delete-char": "backspace",
    "beginning-of-history": "first-history",
    "delete-char": "delete",
    "end-of-history": "last-history",
    "forward-char": "right",
    "forward-search-history": "forward-history-isearch",
    "menu-complete": "complete",
    "redraw-current-line": "repaint",
    "reverse-search-history": "reverse-history-isearch",
    "transpose-chars": "transpose-characters",
    "yank-last-arg": "yank-arg",
}
NAMED_KEYS = {
    **dict.fromkeys(["del", "rubout"], "\x7f"),
    **dict.fromkeys(["esc", "escape"], "\x1b"),
    **dict.fromkeys(["lfd", "newline"], "\n"),
    **dict.fromkeys(["ret", "return"], "\r"),
    **dict.fromkeys(["spc", "space"], " "),
    "tab": "\t",
}
ESCAPES = dict(zip("abdefnrtv", "\a\b\x7f\x1b\f\n\r\t\v", strict=True))
# What the console has made of these sequences before a keymap sees them.
CURSOR_KEYS = dict(zip("ABCDHF", ["up", "down", "right", "left", "home", "end"], strict=True))
# Those of the interactive prompt's commands that make no sense for a program's input.
PROMPT_ONLY = {"help", "show-history", "paste-mode", "perform-bracketed-paste"}


def unescape(text: str) -> str:
    def replace(match: re.Match[str]) -> str:
        control, meta, octal, hexadecimal, other = match.groups()
        if control:
            return chr(ord(control.upper()) ^ 0x40)
        if octal or hexadecimal:
            return chr(int(octal, 8) if octal else int(hexadecimal, 16))
        return "\x1b" if meta else ESCAPES.get(other, other)

    return re.sub(r"\\(?:C-([?-z])|(M-)|([0-7]{1,3})|x([0-9a-fA-F]{1,2})|(.))", replace, text)


def parse_keys(spelling: str) -> tuple[str, ...]:
    """The keys that an init file means by a quoted sequence, or by a name such as Control-a."""
    if spelling.startswith('"'):
        keys = unescape(spelling[1:-1])
    else:
        *modifiers, name = re.split(r"-(?=.)", spelling)
        initials = {modifier[:1].lower() for modifier in modifiers}
        key = NAMED_KEYS.get(name.lower(), name[:1])
        keys = "\x1b" * ("m" in initials) + (chr(ord(key) & 0x1F) if key and "c" in initials else key)
    if keys[:2] in {"\x1b[", "\x1bO"} and keys[2:] in CURSOR_KEYS:
        return (CURSOR_KEYS[keys[2:]],)
    return tuple(keys)


def call_quietly[T](function: Callable[..., T] | None, *arguments: object) -> T | None:
    """A hook that fails does not disturb the editing."""
    with contextlib.suppress(Exception):
        return function(*arguments) if function else None
    return None


class Console(UnixConsole):  # type: ignore[misc]
    def _UnixConsole__enable_bracketed_paste(self) -> None:
        """Each pasted line is to be an input of its own."""

    def _UnixConsole__hide_cursor(self) -> None:
        """With this and no inserting of characters, what is typed is echoed as plain text."""


class Complete(Command):  # type: ignore[misc]
    def do(self) -> None:
        self.reader.complete(again=self.reader.last_command is type(self))


def macro(text: str) -> type:
    class Macro(Command):  # type: ignore[misc]
        def do(self) -> None:
            # Bindings are not applied to the keys of a macro that is already running, so one cannot loop.
            if not self.reader.console.event_queue.events:
                self.reader.console.event_queue.events.extend(Event("key", key) for key in text)

    return Macro


class Editor(HistoricalReader):  # type: ignore[misc]
    pos: int

    def __init__(self, state: _State) -> None:
        super().__init__(Console(0, 1, encoding=sys.stdin.encoding), history=state.history)
        self.console.ich1 = None
        self.state = state
        self.can_colorize = False
        self.is_reading = False
        self.commands["complete"] = Complete
        # The prompt's hook would print other threads' exceptions in its own way.
        self.threading_hook = lambda: None

    def bind_keys(self) -> None:
        table = {tuple(keymap.parse_keys(keys)): name for keys, name in self.keymap if name not in PROMPT_ONLY}
        table["\t",] = "self-insert"
        for spelling, action in self.state.bindings:
            name = ALIASES.get(action.lower(), action.lower())
            command = macro(unescape(action[1:].rpartition(action[0])[0])) if action.startswith(("'", '"')) else name
            if (keys := parse_keys(spelling)) and (command is not name or name in self.commands):
                overlaps = [old for old in table if old[: len(keys)] == keys[: len(old)]]
                table = {old: it for old, it in table.items() if old not in overlaps} | {keys: command}
        self.input_trans = KeymapTranslator((), invalid_cls="invalid-key", character_cls="self-insert")
        self.input_trans.k = self.input_trans.ck = keymap.compile_keymap(table, ())

    def error(self, msg: str = "") -> None:
        self.console.beep()

    def finish(self) -> None:
        """The history is `readline`'s to change."""

    def is_on(self, variable: str) -> bool:
        return self.state.variables.get(variable) in {"on", "1"}

    def completions(self, word: str) -> Iterator[str]:
        for index in itertools.count():
            if not isinstance(found := call_quietly(self.state.completer, word, index), str):
                return
            yield found

    def complete(self, again: bool) -> None:
        if self.is_on("disable-completion"):
            self.insert("\t")
            return
        start = end = self.pos
        while start and self.buffer[start - 1] not in self.state.delimiters:
            start -= 1
        word = "".join(self.buffer[start:end])
        self.state.completing = (start, end)
        self.state.completion_type = ord("?" if again else "\t")
        with self.plain_terminal():
            matches = sorted(set(self.completions(word)))
        common = os.path.commonprefix(matches)
        if common != word and (len(matches) == 1 or len(common) >= len(word) and matches):
            del self.buffer[start:end]
            self.pos = start
            self.insert(common)
        if len(matches) > 1 and (again and common == word or self.is_on("show-all-if-ambiguous")):
            self.list_matches(common, matches)
        elif len(matches) != 1:
            self.error()

    @contextlib.contextmanager
    def plain_terminal(self) -> Iterator[None]:
        """Lets a program's function print as usual, while keys that are typed meanwhile are not echoed."""
        import termios

        raw = termios.tcgetattr(0)
        termios.tcsetattr(0, termios.TCSADRAIN, [raw[0], raw[1] | termios.OPOST, *raw[2:]])
        try:
            yield
            sys.stdout.flush()
        finally:
            termios.tcsetattr(0, termios.TCSADRAIN, raw)

    def list_matches(self, common: str, matches: list[str]) -> None:
        longest = max(map(len, matches))
        with self.plain_terminal():
            if self.state.display:
                call_quietly(self.state.display, common, matches, longest)
                return
            rows = -(-len(matches) // max(self.console.width // (longest + 2), 1))
            lines = ("".join(it.ljust(longest + 2) for it in matches[row::rows]).rstrip() for row in range(rows))
            print("", *lines, sep="\n")
        self.console.screen, self.console.posxy, self.dirty = [], (0, 0), True

    def read(self, prompt: str) -> str:
        self.ps1 = self.ps2 = prompt
        self.ps3 = self.ps4 = ""
        self.bind_keys()
        self.prepare()
        self.is_reading = True
        try:
            call_quietly(self.state.startup_hook)
            self.refresh()
            call_quietly(self.state.pre_input_hook)
            while not self.finished:
                self.handle1()
            return "".join(self.buffer) + "\n"
        except EOFError:
            return ""
        finally:
            self.is_reading = False
            self.restore()


def read(state: _State, prompt: str) -> str:
    """As `readline._edit_line`. A terminal that cannot move its cursor does its own editing."""
    try:
        state.editor = state.editor or Editor(state)
    except InvalidTerminal:
        print(prompt, end="", flush=True)
        return str(sys.stdin.readline())
    return state.editor.read(prompt)
