"""Classes with a `__new__`, or whose metaclass has a `__call__`, are called as the interpreter calls them."""
import abc
import enum

from _warm import agrees, failure, warm


class Shown:
    def __repr__(self):
        return f"{type(self).__name__}{vars(self)}"


class Point(Shown):
    def __new__(cls, x, y=0):
        if x is None:
            return y
        self = super().__new__(cls)
        self.x, self.y = x, y
        return self

    @classmethod
    def make(cls, x):
        return cls(x)


class Sub(Point):
    @classmethod
    def make(cls, x):
        return super().make(x + 1)

    def again(self):
        return super().make(self.x)


class Initialised(Point):
    def __init__(self, *arguments, **keywords):
        self.given = len(arguments), list(keywords)


class Checked(Point):
    def __init__(self, x, result):
        self.inverse = 1 / x
        return result


class Abstract(abc.ABC, Point):
    @abc.abstractmethod
    def missing(self): ...


class Listed(Point, list):
    pass


class Text(str):
    def __new__(cls, value):
        return super().__new__(cls, value * 2)


others = [(None, 3), (None, None), (None, Sub(1)), (None, Initialised(1)), (2.5, "a")]
agrees(globals(), "Point(a, y=b)", (1, 2), others)
agrees(globals(), "Initialised(a, y=b)", (1, 2), others)
agrees(globals(), "Checked(a, b)", (1, None), [(0, None), (1, 2), (None, None)])
agrees(globals(), "Checked(a) if b else Checked(a, b)", (1, None), [(1, True)])
classes = [(it, 1) for it in (Sub, Initialised, Abstract, Listed, object, int, Shown, 5)]
agrees(globals(), "a(b)", (Point, 1), classes[:4])
agrees(globals(), "a.make(b)", (Sub, 1), classes[:4])
agrees(globals(), "type(object.__new__(a))", (Point,), classes)
agrees(globals(), "a.again()", (Sub(1),), [(type("Deeper", (Sub,), {})(2),)])
agrees(globals(), "Text(a)", ("a",), [(2,), (None,)])


class Once(type):
    def __call__(cls, *arguments):
        return cls.__name__, super().__call__(*arguments)


class Single(Point, metaclass=Once):
    pass


class Colour(enum.Enum):
    RED = 1


agrees(globals(), "Single(a)", (1,), [(None,)])
agrees(globals(), "Colour(a)", (1,), [(2,), (Colour.RED,), ([],)])


# Changes to the classes are obeyed.
class Base:
    __slots__ = ("x",)


class Changing(Base):
    __slots__ = ()

    def __new__(cls, x):
        self = super().__new__(cls)
        self.x = x
        return self


def read():
    return Changing(1).x


warm(read)
Changing.__init__ = lambda self, x: setattr(self, "x", x + 1)
assert read() == 2
del Changing.__init__
warm(read)
Changing.__abstractmethods__ = frozenset("f")
assert "abstract" in str(failure(read))
Changing.__abstractmethods__ = frozenset()
warm(read)
Base.__new__ = lambda cls: 1 / 0
assert type(failure(read)) is ZeroDivisionError
warm(lambda: Single(1))
Once.__call__ = lambda cls, x: x
assert Single(1) == 1
