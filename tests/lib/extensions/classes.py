import inspect

from _build import load
from _support import message

sample = load()
Box, Row, Meta = sample.Box, sample.Row, sample.Meta

assert (Box.__module__, Box.__name__, Box.__doc__) == ("sample", "Box", "Holds an item.")
assert str(inspect.signature(Box)) == "(number=0, /)" and Box.none.__doc__ == "Takes nothing."
assert "immutable type" in message(TypeError, setattr, Box, "x", 1)

box = Box(5)
assert (box.number, box.real, box.tripled, box + 2) == (5, 0.0, 15, 7)
assert message(AttributeError, getattr, box, "item") == "'sample.Box' object has no attribute 'item'"
assert message(AttributeError, setattr, box, "real", 1.0) == "readonly attribute"
assert "not writable" in message(AttributeError, setattr, box, "tripled", 1)
box.item, box.number, box.other = 2.5, -7, "kept"
assert (box.item, box.number, vars(box)) == (2.5, -7, {"other": "kept"})

assert box.none() == (box, None) and box.one(10**6) == (box, 10**6)
assert box.any(1, b=2.5) == (box, (1,), {"b": 2.5}) and box.last(1, 2, 3e3) == 3e3
assert box.of_class(1) == (Box, 1) and box.of_nothing(1) == (None, 1)
assert box(1, 2, c=3) == (2, ("c",)) == Box.__call__(box, 1, 2, c=3)
assert message(TypeError, Box.none, box, 1) == "Box.none() takes no arguments (1 given)"
assert message(TypeError, Box.last, box, a=1) == "Box.last() takes no keyword arguments"

# Both operands are asked, though one adapter serves the two classes.
row = Row()
assert box + row == "row" and "unsupported operand" in message(TypeError, lambda: box + "")
assert (len(row), row[-1], row.state(), type(Row)) == (4, 0, 42, Meta)
assert message(IndexError, lambda: row[4]) == "outside"


def delegate():
    yield (yield from Row())


assert list(delegate()) == [0, 0, 0, 0, "done"]


class Child(Box):
    __slots__ = ("more",)

    def __init__(self, number):
        super().__init__(number * 2)
        self.more = number

    def __add__(self, other):
        return -super().__add__(other)


child = Child(4)
assert (child.number, child.more, child + 1) == (8, 4, -9)
assert sample.through_slots(Child, child, 1) == -9 and sample.through_slots(Box, child, 1) == 9
Child.__add__ = lambda self, other: "changed"
assert sample.through_slots(Child, child, 1) == "changed"
del Child.__add__
assert sample.through_slots(Child, child, 1) == 9
assert sample.through_slots(int, True, 1 << 40) == (1 << 40) + 1
assert sample.through_slots(int, 1, "") is NotImplemented
assert "is not safe" in message(TypeError, object.__new__, Child)

# A heap class's slots follow its attributes.
Row.__len__ = lambda self: 2
assert len(row) == 2


class Tagged(metaclass=Meta):
    pass


Tagged.tag, Row.tag = 3, 4
assert (Tagged.tag, Row.tag, type("Untagged", (Tagged,), {}).tag) == (3, 4, 0)


class Plain:
    def __repr__(self):
        return "plain"


for base, arguments in [
    (dict, ({1: 2},)),
    (list, ([1],)),
    (set, ({1},)),
    (float, (1.5,)),
    (OSError, (2, "no")),
    (Plain, ()),
]:
    Extended = sample.extend(base)
    for made in Extended(*arguments), type("Below", (Extended,), {})(*arguments):
        made.extra = -1
        assert made.extra == -1 and isinstance(made, base)
        assert repr(made) == "plain" if base is Plain else made == base(*arguments) or made.errno == 2

assert sample.Real(2) + 0.5 == 2.5 and isinstance(sample.Real(1), sample.Abstract)

assert sample.through_definition(len, [1, 2]) == 2 and sample.through_definition("a,b".split, ",") == ["a", "b"]
