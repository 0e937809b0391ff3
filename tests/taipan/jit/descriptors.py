"""`__get__`, `__set__`, `__getattr__` and `__setattr__` are inlined, and fail and change as they do when called."""
import enum
import functools

from _warm import agrees, failure, warm


class Doubling:
    def __get__(self, instance, owner=None):
        return owner.__name__ if instance is None else instance.stored * 2

    def __set__(self, instance, value):
        instance.stored = value + 1


class Plain:
    field = Doubling()

    @functools.cached_property
    def once(self):
        return []


class Lenient(Plain):
    def __getattr__(self, name):
        if self.__dict__.get("is_strict"):
            raise AttributeError
        return name

    def __setattr__(self, name, value):
        object.__setattr__(self, name, value or "nothing")


class Colour(enum.Enum):
    RED = 1
    BLUE = "b"


def exercise(kind, value):
    made = kind()
    made.field = value
    return made.field, kind.field, made.once is made.once


names = {"exercise": exercise, "Colour": Colour}
agrees(names, "exercise(a, b)", (Plain, 1), [(Plain, 0.5), (Plain, "x"), (Lenient, 2)])
agrees(names, "exercise(a, b)", (Lenient, 1), [(Lenient, -1), (Lenient, 0)])
agrees(names, "a.value + 1, a.name", (Colour.RED,), [(Colour.BLUE,)])


def missing(target):
    return target.absent


lenient = Lenient()
warm(lambda: missing(lenient))
lenient.__dict__["is_strict"] = True
error = failure(missing, lenient)
assert (error.name, error.obj) == ("absent", lenient)


def read(target):
    return target.field


plain = Plain()
plain.field = 1
warm(lambda: read(plain))
error = failure(read, Plain())
assert error.name == "stored" and read(Lenient()) == "storedstored"
Doubling.__get__ = lambda *arguments: len(arguments)
assert read(plain) == 3

# A place that has seen many classes is ready for others.
nodes = [type("Node", (), {"kind": number})() for number in range(7)]


def visit(nodes):
    for node in nodes:
        node.seen = node.kind
    return [node.seen for node in nodes]


warm(lambda: visit(nodes))
assert visit([*nodes, Lenient()]) == [*range(7), "kind"]
