"""Seeded programs with more live values than registers give the interpreter's results under each back end."""
import os
import random
import subprocess
import sys

INTS, FLOATS, OBJECTS = ([f"{kind}{n}" for n in range(count)] for kind, count in [("i", 18), ("f", 20), ("o", 5)])


def statement(pick, depth):
    (a, b, c), (x, y, z), (o, p) = pick.sample(INTS, 3), pick.sample(FLOATS, 3), pick.sample(OBJECTS, 2)
    if depth and pick.random() < 0.25:
        head = pick.choice([f"if {a} & 4:", f"if {x} < {y}:", f"if {x} != {y} and {a} >= {b}:", f"for {a} in range({b} & 3):"])
        return [head, *block(pick, depth - 1, 4), *pick.choice([[], ["else:", *block(pick, depth - 1, 2)]])]
    return [pick.choice([
        f"{a} = ({b} {pick.choice('+-*^|&')} {c}) % {pick.choice([1 << 20, 1_000_003, (1 << 33) + 1])} - 500",
        f"{a} = {b} {pick.choice(['//', '%'])} (({c} & 15) + 1)",
        f"{a} = ({b} & 255) << ({c} & 7) >> ({a} & 3)",
        f"{a}, {b}, {c} = {b}, {c}, {a}",
        f"{x}, {y}, {z}, {o}, {p} = {z}, {x}, {y}, {p}, {o}",
        f"{a} = min({b}, {c}) + ({x} <= {y}) + int({z})",
        f"{x} = ({y} {pick.choice('+-*')} {z}) / (abs({z}) + abs({y}) + 1.5) - {a} % 7",
        f"{x} = max(-{y}, sin({z}))",
        f"{o} = ({a}, {x})",
        f"log.append({o}[0] + len(str({a})))",
        f"{a} = table[{b} & 7]; table[{c} & 7] = {a} + 1",
        f"if n == {pick.randrange(10, 40)}: log.append(({', '.join(INTS + FLOATS)}))",
    ])]


def block(pick, depth, count):
    return ["    " + line for _ in range(count) for line in statement(pick, depth)]


def outcome(seed):
    pick = random.Random(seed)
    start = [f"{name} = n + {k}" for k, name in enumerate(INTS)] + [f"{name} = n / {k + 2}" for k, name in enumerate(FLOATS)]
    start += [f"{name} = (n, 0)" for name in OBJECTS]
    body = [*start, "log, table = [], list(range(8))", "for _ in range(3):", *block(pick, 2, 16), f"return log, {', '.join(INTS + FLOATS + OBJECTS)}"]
    space = {}
    exec("from math import sin\ndef program(n):\n" + "".join(f"    {line}\n" for line in body), space)
    return [space["program"](n) for n in range(40)]


if len(sys.argv) > 1:
    for seed in range(int(sys.argv[1])):
        print(seed, hash(repr(outcome(seed))))
    assert sys._jit.is_enabled() == ("Compiled" in sys._jit.statistics())
else:
    def run(count, *options):
        command = [sys.executable, *options, __file__, str(count)]
        return subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": "0"}, stdout=subprocess.PIPE, check=True).stdout.splitlines()

    expected = run(25, "-X", "jit=off")
    assert run(25, "-X", "jit=eager") == expected
    assert run(3, "-X", "jit=eager", "-X", "jit_backend=cranelift") == expected[:3]
