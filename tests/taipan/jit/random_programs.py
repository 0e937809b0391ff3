"""Seeded random functions give the same results, errors and finaliser order compiled as interpreted.

With arguments (first seed, count), this prints the outcomes and compares nothing.
"""
import random
import subprocess
import sys

PRELUDE = """
import math, sys
from array import array
log = []
counter = 0
class Point:
    scale = 3
    def __init__(self, x, y=2): self.x = x; self.y = y
    def total(self, extra=0): return self.x + self.y + extra
    def __add__(self, other):
        if not isinstance(other, Point): return NotImplemented
        return Point(self.x + other.x, self.y + other.y)
    def __eq__(self, other): return self.x == other.x if isinstance(other, Point) else NotImplemented
    def __getitem__(self, index): return (self.x, self.y)[index]
    def __repr__(self): return f'P({self.x}, {self.y})'
    @property
    def double(self): return self.x * 2
class Flipped(Point):
    def __init__(self, x, y=5): self.y = y; self.x = x
    def total(self, extra=0): return super().total(extra) - 1
class Slotted:
    __slots__ = ('x', 'y')
    def __init__(self, x, y=1): self.x, self.y = x, y
    def total(self, extra=0): return self.x - extra
    def __repr__(self): return f'S({self.x}, {self.y})'
class Mortal:
    def __init__(self, name): self.name = name
    def __del__(self): log.append(('died', self.name))
    def __repr__(self): return 'M'
def pick(flag, a, b=7):
    if flag: return a
    return b
def relay(*args, **kwargs): return pick(*args, **kwargs)
def pair(a, b): return b, a
def bump(n):
    global counter
    counter += 1
    return n + counter % 3
def fragile(n):
    if n == 5: raise KeyError(n)
    return n
def peek(name): return __import__('sys')._getframe(1).f_locals.get(name)
def count_to(n):
    for i in range(n): yield i * 1.5 if i == 3 else i
"""
NUMBERS, OBJECTS, LISTS = "abcd", "pq", "uv"
TAME = ["0", "1", "2", "3", "5", "-1", "-7", "255", "1000"]
FLOATS = ["0.5", "-2.25", "3.0", "0.0"]
WILD = ["2**62", "-2**62", "2**62 - 1", "2**63", "-2**63", "1e300", "1e-200", "math.inf", "math.nan", "True", "None", "2**53 + 1"]


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.constants = TAME + FLOATS * self.random.randrange(2)

    def fill(self, template, depth):
        makers = {
            "N": lambda: self.number(depth - 1), "O": lambda: self.object(depth - 1), "L": lambda: self.sequence(depth - 1),
            "T": lambda: self.test(depth - 1), "K": lambda: self.random.choice(self.constants),
            "X": lambda: self.random.choice(NUMBERS), "Y": lambda: self.random.choice(OBJECTS), "Z": lambda: self.random.choice(LISTS),
            "I": lambda: self.random.choice(["0", "1", "-1", "i % 2", "i % 2", "-(i & 1)", "1 // (i - 4) + 1", "i // 3 * 2"]),
            "A": lambda: self.random.choice(["+", "-", "*", "+", "-"]), "C": lambda: self.random.choice(["<", "<=", "==", "!=", ">"]),
        }
        pieces = template.split("$")
        return pieces[0] + "".join(makers[piece[0]]() + piece[1:] for piece in pieces[1:])

    def choose(self, depth, leaves, templates):
        return self.fill(self.random.choice(leaves if depth <= 0 or self.random.random() < 0.3 else templates), depth)

    def number(self, depth):
        return self.choose(depth, ["$X", "$X", "$K", "i", "$Y.x", "$Z[$I]"], [
            "($N $A $N)", "($N $A $N)", "($N % 1009)", "($N // 3)", "($N / 4)", "($N // ($N or 1))", "(int($N) & 255)",
            "(int($N) << i % 9)", "(int($N) >> 2)", "(int($N) ^ i)", "(-$N)", "abs($N)", "min($N, $N)", "max($N, $N)", "float($N)",
            "($N % 50) ** 2", "math.sqrt(abs($N))", "math.floor($N)", "($N if $T else $N)", "($T)", "$O.y", "$O.total($N)",
            "$O.total(extra=$N)", "Point($N).double", "Point($N)[$I]", "Point.scale", "pick($T, $N)", "pair($N, $N)[$I]", "bump($N)",
            "relay($T, $N)", "relay($T, $N, b=$N)", "(($T) + ($T))", "h['ab'[$I]]", "h.get('abc'[$I], $N)", "sum(k * n for k, n in enumerate(h.values()))",
            "fragile($N)", "len($L)", "sum($L)", "w[$I]", "divmod(i, 3)[$I]", "ord('abc'[$I])", "(lambda: $N)()", "($N and $N)",
        ])

    def object(self, depth):
        return self.choose(depth, ["$Y"], ["Point($N, $N)", "Point($N)", "Flipped($N)", "Slotted($N)", "(Point($N) + Point($N))", "pick($T, $O, $O)"])

    def sequence(self, depth):
        return self.choose(depth, ["$Z"], ["[$N, $N, $N]", "$Z[:3]", "[x $A $N for x in $Z[:4]]", "list(x + 1 for x in $Z[:3])"])

    def test(self, depth):
        return self.choose(depth, ["i % 2", "$X", "i > 1"], [
            "$N $C $N", "$N $C $N", "$N $C $N $C $N", "(not $T)", "($T and $T)", "($T or $T)", "$O == $O", "$O is $O", "$N in (1, 2, 5)",
            "$N in $L", "'abc'[$I] in h", "s[-1:] == 'a'", "(($T) & ($T))", "isinstance($O, Point)", "isinstance($N, int)",
        ])

    def block(self, depth, indent):
        return "".join(self.statement(depth, indent) for _ in range(self.random.randint(1, 4)))

    def statement(self, depth, indent):
        if depth == 0 or self.random.random() < 0.6:
            return indent + self.choose(3, ["$X = $N % 1009"], [
                "$X = $N", "$X = $N % 1009", "$X += $K", "$X, $X = $N, $N", "$X, $X = pair($X, $X)", "$Y = $O", "$Y.x = $N % 77", "$Y.y += 1",
                "$Z = $L", "$Z[$I] = $N % 500", "u.append($N); u.pop()", "w[$I] = $N", "log.append($N)", "log.append(repr($O))",
                "m = Mortal(i)", "m = None; log.append(len(log))", "Mortal(i); log.append(0)", "log.append(peek('$X'))", "s += 'ab'[$I]",
                "h['ab'[$I]] += 1", "h['abc'[$I]] = $N", "log.append(repr(peek('$Y')))", "t = $N", "if i == 3: log.append(t)",
            ]) + "\n"
        head, inner = self.random.choice([
            "if $T:", "if $T:", "for i in range(3):", "for i in reversed(range(1, 6, 2)):", "for i, $X in enumerate($Z[:3]):",
            "for $X, $X in zip($Z[:3], (1, 2.5)):", "for $X in $Z[:3]:", "for $X in count_to(4):", "for s, $X in h.copy().items():", "for s in 'ab':", "try:", "try:", "try:",
        ]), indent + " "
        text = indent + self.fill(head, 3) + "\n" + self.block(depth - 1, inner)
        if head == "try:":
            text += inner + self.choose(2, ["$X = fragile(i + 4)"], ["$X = h['abc'[i % 3]]", "if $T: raise KeyError($N)", "$X = int('1x'[$I])"]) + "\n"
            clause = self.random.choice(["KeyError", "(KeyError, ValueError, TypeError)", "LookupError as error"])
            body = self.random.choice(["log.append(repr(sys.exception()))", "pass", "$X += $K", "$X = $X $A $X", "$Y = $Y", "return a, b"])
            return text + f"{indent}except {clause}:\n{inner}{self.fill(body, 1)}\n"
        if head.startswith("for") and self.random.random() < 0.4:
            text += inner + self.fill(f"if $T: {self.random.choice(['break', 'continue'])}\n", 2)
        return text + (f"{indent}else:\n{self.block(depth - 1, inner)}" if self.random.random() < 0.3 else "")

    def function(self):
        start = "def f(a, b, i, p):\n c, d, q, s, u, v, w = 1, 2, Point(1), '', [1, 2, 3], [a, b, 4], array('d', [1, 2])\n"
        start += " h = {'a': a, 'b': 2}\n"
        pause = " for i in range(2): pair((yield a, b), i + 1)\n" if self.random.random() < 0.2 else ""
        return start + self.block(3, " ") + pause + self.block(2, " ") + " return a, b, c, d, p, q, s, u, v, w, h\n t = 0\n"

    def arguments(self, wild):
        number = lambda: self.random.choice(WILD if wild and self.random.random() < 0.3 else self.constants)
        kind = self.random.choice(["Point", "Flipped", "Slotted"]) if wild else "Point"
        return f"{number()}, {number()}, {self.random.randrange(4)}, {kind}({number()})"


def outcome(namespace, arguments):
    try:
        result = namespace["f"](*eval(arguments, namespace))
        text = repr(result if isinstance(result, tuple) else list(result))
    except Exception as error:
        text = f"{error!r} at line {(error.__traceback__.tb_next or error.__traceback__).tb_lineno}"
    text += repr(namespace["log"])
    namespace["log"].clear()
    namespace["counter"] = 0
    return text


def show(first, count):
    prelude = compile(PRELUDE, "prelude", "exec")
    namespace = {}
    exec(prelude, namespace)
    for seed in range(first, first + count):
        writer = Writer(seed)
        exec(writer.function(), namespace)
        for call in range(24):
            print(seed, call, outcome(namespace, writer.arguments(wild=call > 12)))


def outcomes(mode):
    command = [sys.executable, "-X", f"jit={mode}", __file__, "0", "15"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()


if len(sys.argv) == 3:
    show(int(sys.argv[1]), int(sys.argv[2]))
elif __name__ == "__main__":
    for interpreted, compiled in zip(outcomes("off"), outcomes("eager"), strict=True):
        assert interpreted == compiled, (Writer(int(interpreted.split()[0])).function(), interpreted, compiled)
