"""Inlined special methods give what the interpreter gives, whatever they return."""
import collections
import gc
import sys

from _warm import agrees, outcome, warm


class Answer:
    def __init__(self, answer):
        self.answer = answer


class Sized(Answer):
    def __len__(self):
        return self.answer


class Truthful(Sized):
    def __bool__(self):
        return self.answer


class Index:
    def __index__(self):
        return 3


lengths = [(Sized(answer),) for answer in (0, -1, True, 2**62, 2**70, 1.5, None, Index())] + [([],), (0,), (None,)]
for source in "len(a)", "1 if a else 2", "not a":
    agrees(globals(), source, (Sized(4),), lengths)
for source in "1 if a else 2", "not a":
    agrees(globals(), source, (Truthful(True),), [(Truthful(answer),) for answer in (False, 1, None)])


class Operand(Answer):
    def __rsub__(self, other):
        calls.append("rsub")
        return self.answer if other > 0 else NotImplemented

    def __neg__(self):
        return self.answer

    def __iadd__(self, other):
        calls.append("iadd")
        return self.answer

    def __add__(self, other):
        calls.append("add")
        return other.answer


class Right(Answer):
    def __radd__(self, other):
        calls.append("radd")
        return self.last


def add_to(a, b):
    a += b
    return a


calls = collections.deque(maxlen=4)
agrees(globals(), "a - b", (2, Operand(7)), [(0, Operand(1)), (2.5, Operand(1)), (2, 3), (2, Operand(NotImplemented))])
agrees(globals(), "-a", (Operand(7),), [(Operand(NotImplemented),), (3,)])
for plain, last, result, expected in [
    (5, 6, "5", ["iadd", "add"]),
    (NotImplemented, 6, "6", ["iadd", "add", "radd"]),
    (NotImplemented, NotImplemented, """TypeError("unsupported operand type(s) for +=: 'Operand' and 'Right'")""", ["iadd", "add", "radd"]),
]:
    add_to.__code__ = add_to.__code__.replace()
    left, right = Operand(1), Right(plain)
    right.last = last
    warm(lambda: add_to(left, right))
    calls.clear()
    assert outcome(add_to, Operand(NotImplemented), right) == result
    assert list(calls) == expected

Point = collections.namedtuple("Point", "x y", defaults=[9])
for source in "Point(a, b)", "Point(y=a, x=b).x", "Point(a)[1]", "[*Point(a, b)]", "Point(a, b).y + 1":
    agrees(globals(), source, (1, 2), [("a", [2])])


class Chosen(tuple):
    __slots__ = ()

    def __new__(cls, maker, item):
        return tuple.__new__(cls, (item,)) if maker is None else maker(item)


class Initialised(Chosen):
    __slots__ = ()

    def __init__(self, maker, item):
        calls.append(item)


def choose(maker, item):
    return Chosen(maker, item=item)


warm(lambda: choose(None, 1))
calls.clear()
assert choose(abs, -4) == 4 and not calls
assert type(choose(lambda item: tuple.__new__(Initialised), "item")) is Initialised and list(calls) == ["item"]
warm(lambda: choose(None, 1))
references = sys.getrefcount(Chosen)
kept = [choose(None, [number]) for number in range(100)]
assert kept == [([number],) for number in range(100)] and gc.is_tracked(kept[-1])
del kept
assert sys.getrefcount(Chosen) == references
Chosen.__init__ = Initialised.__init__
assert choose(None, "late") == ("late",) and calls[-1] == "late"
del Chosen.__init__
warm(lambda: choose(None, 1))
Chosen.__del__ = lambda self: calls.append("freed")
choose(None, 1)
assert calls[-1] == "freed"


class Equal(Answer):
    def __eq__(self, other):
        return self.answer


class Unequal(Equal):
    def __ne__(self, other):
        return "unequal"


pairs = [(Equal(answer), Equal(False)) for answer in (False, [], "yes", NotImplemented)] + [(Equal(True), Unequal(1))]
for source in "a != b", "1 if a != b else 2":
    agrees(globals(), source, (Equal(True), Equal(True)), pairs)
