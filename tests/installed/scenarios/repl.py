# Installs: pyte==0.8.2
import os

from _terminal import BACKSPACE, END_OF_FILE, HOME, INTERRUPT, LEFT, SEARCH, UP, Terminal

os.environ["HOME"] = os.getcwd()
terminal = Terminal("taipan")
terminal.type("", ">>>")
assert "Taipan" in terminal.text()

terminal.type(f"* 80{BACKSPACE}{LEFT}1{HOME}6 \r", ">>> 6 * 18\n108\n>>>")
terminal.type(UP, "108\n>>> 6 * 18")
terminal.type(" + 1\r", "109\n>>>")

# A block is indented as it is typed.
terminal.type("def greet(name):\rreturn 'héllo ' + name\r\r", "\n...     return 'héllo ' + name\n...\n>>>")
assert len({terminal.colour(word) for word in [">>>", "return", "héllo", "name"]}) == 4

terminal.type("str.upp\tgree\t", ">>> str.upper(greet(")
terminal.type("'you'))\r", "'HÉLLO YOU'\n>>>")
terminal.type("import zipa\t\r", ">>> import zipapp\n>>>")

terminal.type("greet(1)\r", 'TypeError: can only concatenate str (not "int") to str\n>>>')
assert "in greet\n    return 'héllo ' + name" in terminal.text() and terminal.colour("TypeError") != "default"

terminal.type("print('busy'); any(False for _ in iter(int, 1))\r", "\nbusy")
terminal.type(INTERRUPT, "KeyboardInterrupt\n>>>")
terminal.type("input('name? ')\r", "\nname?")
terminal.type("me\r", "'me'\n>>>")
terminal.leave(END_OF_FILE)

# History outlives the process.
terminal = Terminal("taipan -q")
terminal.type("", ">>>")
terminal.type(f"{SEARCH}18 +\r", ">>> 6 * 18 + 1")
terminal.type("\r", "109\n>>>")
terminal.leave("exit\r")

terminal = Terminal("taipan -m asyncio")
terminal.type("", ">>> import asyncio\n>>>")
terminal.type("await asyncio.sleep(0, 6 * 7)\r", "42\n>>>")
terminal.leave(END_OF_FILE)
