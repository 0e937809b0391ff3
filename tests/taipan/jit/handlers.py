"""A handler that is compiled without a traceback is indistinguishable from one that has it."""
import sys

from _warm import failure, warm

KEPT = KeyError("kept")
Caught = KeyError


def check(n):
    if n == 1:
        raise KeyError(n)
    if n == 2:
        raise KEPT
    if n == 3:
        raise OSError(n)
    return n


def tally(numbers, missed):
    for n in numbers:
        try:
            check(n)
        except Caught as error:
            missed += 1
    return missed


def lookup(table, key):
    try:
        return table[key]
    except KeyError:
        return -1


class Curious:
    def __add__(self, other):
        return sys.exception()


warm(lambda: (tally([0, 1, 1], 0), lookup({}, 1)))
assert (tally([1, 0, 1], 0), lookup({}, 1), lookup({1: 2}, 1)) == (2, -1, 2) and sys.exception() is None

# The handler's own code looks at the exception.
seen = tally([1], Curious())
assert repr(seen) == "KeyError(1)" and seen.__traceback__.tb_next.tb_frame.f_locals == {"n": 1}
assert repr(failure(tally, [1], None).__context__) == "KeyError(1)"

# Something else has the exception.
assert tally([2], 0) == 1 and KEPT.__traceback__.tb_frame.f_code is tally.__code__

# It is not caught after all.
assert isinstance(failure(tally, [3], 0), OSError) and isinstance(failure(lookup, {}, []), TypeError)
Caught = 5
assert str(failure(tally, [1], 0)) == "catching classes that do not inherit from BaseException is not allowed"


def fails_always(n):
    raise KeyError(n)


def does_little(n):
    try:
        fails_always(n)
    except KeyError as error:
        return error.args[0]


def does_much(n):
    total = 0
    for k in range(200):
        total += k
    return does_little(n) + total


if sys._jit.is_enabled():
    refusals = sys._jit.statistics().get("Refused(ExitsTooOften)", 0)
    for n in range(10**6):
        assert does_much(n) == n + 19900
        if n > 5000 and sys._jit.statistics().get("Refused(ExitsTooOften)", 0) > refusals and sys._jit.is_compiled(does_much):
            break
    else:
        raise AssertionError("only the code that does much between exceptions should stay compiled")


# An exception from inside an inlined call reaches the caller's handler, unless a generator is in the way.
class Table:
    def __getitem__(self, key):
        return {"a": 1}[key]


def stopping(items):
    for item in items:
        if item < 0:
            raise StopIteration()
        yield 1 // item


def classify(key, items):
    try:
        return Table()[key] + sum(stopping(items))
    except (KeyError, StopIteration):
        return "quiet"
    except RuntimeError:
        return "converted"


def classify_all():
    assert [classify("a", [1]), classify("b", [1]), classify("a", [-1])] == [2, "quiet", "converted"]


warm(classify_all)


# The callee's variables outlive what the handler drops, but not what is dropped after it.
class Noted:
    def __init__(self, name):
        self.name = name

    def __del__(self):
        deaths.append(self.name)


def misses(table):
    _held = Noted("callee")
    return table["absent"]


def raises(table):
    _held = Noted("callee")
    raise KeyError(table)


for callee in misses, raises:
    source = """
def drops(inside, after):
    try:
        callee({})
    except KeyError:
        inside = None
    after = None
"""
    exec(source)

    def check_order():
        deaths.clear()
        drops(Noted("inside"), Noted("after"))
        assert deaths == ["inside", "callee", "after"], deaths

    deaths = []
    warm(check_order)
