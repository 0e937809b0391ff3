"""Compiled arithmetic agrees with the generic operations at every edge."""
import math
import operator

from _warm import failure, warm

INTS = [0, 1, -1, 2, -3, 7, 62, 63, 64, 2**31, 2**53 + 1, 2**62 - 1, -(2**62), 2**62, 2**63, -(2**63)]
FLOATS = [0.0, -0.0, 0.5, -2.5, 2.0**53, 1e-200, 1e300, math.inf, math.nan]
OPERATORS = {
    "+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod", "&": "and_", "^": "xor",
    ">>": "rshift", "<<": "lshift", "**": "pow", "<": "lt", "==": "eq", ">=": "ge",
}


def outcome(work, a, b):
    try:
        return repr(work(a, b))
    except (ArithmeticError, TypeError, ValueError) as error:
        return repr(error)


for symbol, name in OPERATORS.items():
    for typical in [(5, 3), (5.5, 3)][: 1 if symbol in ("&", "^", ">>", "<<") else 2]:
        compiled = eval(f"lambda a, b: a {symbol} b")
        warm(lambda: compiled(*typical))
        for a in INTS + FLOATS:
            for b in INTS + FLOATS:
                if symbol not in ("<<", "**") or not isinstance(b, int) or b <= 64:
                    assert outcome(compiled, a, b) == outcome(getattr(operator, name), a, b), (a, symbol, b)


class Money:
    def __init__(self, amount):
        self.amount = amount
        return None if amount >= 0 else amount

    def __add__(self, other):
        return NotImplemented if other.amount == 13 else self.amount + other.amount

    def __lt__(self, other):
        return NotImplemented if other.amount == 13 else [self.amount] * (self.amount < other.amount)


class Debt:
    def __init__(self, amount):
        self.amount = amount

    def __radd__(self, other):
        return "reflected"

    def __gt__(self, other):
        return True


def combine(a, b):
    return Money(a) + Debt(b), "less" if Money(a) < Debt(b) else "not less"


def add_alike(a, b):
    return Money(a) + Money(b)


warm(lambda: (combine(1, 2), add_alike(1, 2)))
assert [combine(1, 2), combine(3, 2), combine(20, 13)] == [(3, "less"), (5, "not less"), ("reflected", "less")]
assert str(failure(add_alike, 1, 13)) == "unsupported operand type(s) for +: 'Money' and 'Money'"
assert str(failure(add_alike, -1, 2)) == "__init__() should return None, not 'int'"


def same_nan(x):
    y = x - x
    return y in [y], [x - x] == [x - x]


warm(lambda: same_nan(1.5))
assert same_nan(math.inf) == (True, False)


def equals_unrepresentable(x):
    return x == 9007199254740993


warm(lambda: equals_unrepresentable(1.5))
assert not equals_unrepresentable(2.0**53)


class Point:
    def __sub__(self, other):
        return NotImplemented if isinstance(other, Reflecting) else type(other).__name__


class Reflecting:
    def __rsub__(self, other):
        return "reflected"


class Preferred(Point):
    def __rsub__(self, other):
        return "subclass"


def differences(others):
    return [Point() - other for other in others]


warm(lambda: differences([Point(), "", Reflecting()]))
assert differences([Point(), "", Reflecting(), Preferred(), 1]) == ["Point", "str", "reflected", "subclass", "int"]
