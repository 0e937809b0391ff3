"""getattr, hasattr, isinstance and attributes of classes, at places that see few or very many kinds of object."""
import random

from _warm import failure, warm


class Meta(type):
    tag = "meta"

    def describe(cls):
        return cls.__name__

    @property
    def size(cls):
        return len(cls.__name__)


class Base(metaclass=Meta):
    size = 0

    def name(self):
        return "base"


class Slotted:
    __slots__ = ("x",)


class Fallback:
    def __getattr__(self, name):
        return name


class Failing:
    @property
    def x(self):
        raise AttributeError


class Pretender:
    __class__ = Base


def instance(cls, **attributes):
    made = cls()
    for name, value in attributes.items():
        setattr(made, name, value)
    return made


classes = [Meta(f"C{n}", (Base,), {"x": n} if n % 3 == 0 else {}) for n in range(16)]
objects = [instance(cls, **{f"pad{n % 4}": 0}, **({"x": -n} if n % 2 else {})) for n, cls in enumerate(classes)]
objects += [Slotted(), instance(Slotted, x=1), Fallback(), Failing(), Pretender(), Base, classes[3], 1, 2.5, "text", None, len, random]
QUERY = """
def query(it):
    return getattr(it, 'x', None), hasattr(it, 'x'), hasattr(it, 'name'), isinstance(it, (str, Base)), it.__class__.__name__
"""
exec(QUERY)
expected = [query(it) for it in objects]
chooser = random.Random(11)
for count in [1] * 12 + [2, 2, 3, 3, 5, 8, len(objects)]:
    exec(QUERY)
    chosen = chooser.sample(range(len(objects)), count)
    for n in range(2600):
        assert query(objects[chosen[n % count]]) == expected[chosen[n % count]]
    assert [query(it) for it in objects] == expected


def on_classes():
    return Base.size, Base.tag, Base.describe(), Base.name(None), Base.__name__, dict.fromkeys("a"), list.__len__([1])


def same():
    assert on_classes() == (4, "meta", "Base", "base", "Base", {"a": None}, 1)


warm(same)
Base.__name__, Base.tag, Meta.describe = "Other", "own", lambda cls: "new"
assert on_classes()[:5] == (5, "own", "new", "base", "Other")


def touch_all():
    for n, it in enumerate(objects[:16]):
        it.count = n
        assert it.count == n and it.name() == "base"


warm(touch_all)
classes[5].count = property(lambda self: -1, lambda self, value: None)
assert isinstance(failure(touch_all), AssertionError)

plain = Base()
warm(lambda: hasattr(plain, "later"))
Base.later = 1
assert hasattr(plain, "later")


class Frozen:
    def __init__(self, x):
        assert super().__init__() is None
        assert object.__setattr__(self, "x", x) is None
        super().__setattr__("x", x + 1)
        object.__setattr__(self, "doubled", x)

    def __setattr__(self, name, value):
        raise TypeError("frozen")

    doubled = property(None, lambda self, value: object.__setattr__(self, "y", 2 * value) or "ignored")


def reset(it):
    return object.__setattr__(it, "x", 0)


def freeze():
    it = Frozen(3)
    assert vars(it) == {"x": 4, "y": 6} and reset(it) is None and it.x == 0


warm(freeze)
assert isinstance(failure(reset, Base), TypeError) and isinstance(failure(reset, 1), AttributeError)
assert str(failure(setattr, Frozen(1), "x", 1)) == "frozen"
