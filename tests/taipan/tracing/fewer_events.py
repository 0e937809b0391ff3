"""A tool that asks for fewer events, or disables some, hears just those that are left of what it would have heard."""

import contextlib
import random
from sys import monitoring

TOOL = 3
LOCAL = "PY_START PY_RESUME PY_RETURN PY_YIELD CALL JUMP BRANCH_LEFT BRANCH_RIGHT STOP_ITERATION".split()
NAMES = [*LOCAL, "LINE", "C_RETURN", "C_RAISE", "RAISE", "EXCEPTION_HANDLED", "PY_UNWIND"]
rng = random.Random(9)

SIMPLE = [
    "x += 1",
    "x = abs(x) if x % 3 else -x",
    "x += len([it for it in range(x % 3) if it])",
    "x += helper(x)",
    "x = (x % 2 and helper(x)\n or x % 5 > 2)",
    "yield x",
    "x += yield from pair()",
    "x += 1 // (x % 4)",
    "int('z' * (x % 2) + '1')",
]
COMPOUND = [
    "if x % 2:\n{}",
    "if x % 3 == 0 or x > 6:\n{}\nelse:\n{}",
    "for _ in range(x % 3):\n{}",
    "for _ in pair():\n{}\nelse:\n{}",
    "for _ in range(3):\n if x % 4 == 1: continue\n{}\n if x % 5 == 1: break",
    "try:\n{}\nexcept ZeroDivisionError:\n{}",
    "try:\n{}\nfinally:\n{}",
    "with suppress(ValueError):\n{}",
]
PRELUDE = "def helper(x):\n if x > 3:\n  return 1\n return 2\ndef pair():\n yield 1\n yield 2\n return 3\n"


def block(depth):
    def statement():
        if depth == 0 or rng.random() < 0.4:
            return rng.choice(SIMPLE)
        return rng.choice(COMPOUND).format(block(depth - 1), block(depth - 1))

    return "\n".join(" " + line for _ in range(rng.randint(1, 3)) for line in statement().split("\n"))


def listen(source, names, disables=lambda record: False, restarts=()):
    """The events in seven runs of the program. Those that `disables` accepts are disabled, until a restart."""
    scope, heard = {"suppress": contextlib.suppress}, []
    exec(compile(source, "program", "exec"), scope)

    def callback_for(name):
        def callback(code, place, *_):
            if code.co_filename == "program":
                heard.append(record := (name, code.co_name, place))
                return monitoring.DISABLE if disables(record) else None

        return callback

    monitoring.use_tool_id(TOOL, "test")
    for name in names:
        monitoring.register_callback(TOOL, getattr(monitoring.events, name), callback_for(name))
    monitoring.set_events(TOOL, sum(getattr(monitoring.events, name) for name in names if not name.startswith("C_")))
    for x in range(7):
        if x in restarts:
            heard.append(None)
            monitoring.restart_events()
        with contextlib.suppress(ValueError, ZeroDivisionError):
            list(scope["main"](x))
    monitoring.free_tool_id(TOOL)
    monitoring.restart_events()
    return heard


def without_repeats(records, disables):
    disabled = set()
    for record in records:
        if record is None:
            disabled.clear()
        elif record in disabled:
            continue
        elif disables(record):
            disabled.add(record)
        yield record


for _ in range(40):
    source = f"{PRELUDE}def main(x):\n{block(3)}\n yield"
    everything = listen(source, [*NAMES, "INSTRUCTION"], restarts=[4])
    for _ in range(4):
        names = rng.sample(NAMES, rng.randint(1, 4))
        names += ["CALL"] * ("CALL" not in names and any(name.startswith("C_") for name in names))
        expected = [record for record in everything if record is None or record[0] in names]
        assert listen(source, names, restarts=[4]) == expected, (names, source)

        # A line may start at several offsets, and a call's end is disabled with the call.
        names, share = rng.sample(LOCAL, rng.randint(1, 5)), rng.choice([0.5, 0.9, 1])
        expected = [record for record in everything if record is None or record[0] in names]
        chosen = {record for record in sorted(filter(None, expected)) if rng.random() < share}
        heard = listen(source, names, chosen.__contains__, restarts=[4])
        assert heard == list(without_repeats(expected, chosen.__contains__)), (names, source)

    lines = listen(source, ["LINE"], lambda record: True)
    assert list(dict.fromkeys(lines)) == list(dict.fromkeys(it for it in everything if it and it[0] == "LINE")), source
