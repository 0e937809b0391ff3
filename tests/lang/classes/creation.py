"""The steps of a class statement happen in order, and classes that nothing uses are freed."""

import gc
import weakref

steps = []


class Meta(type):
    @classmethod
    def __prepare__(cls, name, bases, **keywords):
        steps.append(("prepare", name, keywords))
        return {"given": 1}


class Named:
    def __set_name__(self, owner, name):
        steps.append(("set_name", owner.__name__, name))


class Base(metaclass=Meta):
    def __init_subclass__(cls, **keywords):
        steps.append(("init_subclass", cls.__name__, keywords))


class Alias:
    def __mro_entries__(self, bases):
        return (Base,)


steps.clear()


class Derived(Alias(), colour="red"):
    field = Named()

    def own_class(self):
        return __class__


assert steps == [
    ("prepare", "Derived", {"colour": "red"}),
    ("set_name", "Derived", "field"),
    ("init_subclass", "Derived", {"colour": "red"}),
]
assert type(Derived) is Meta and Derived.given == 1 and Derived().own_class() is Derived
assert Derived.__bases__ == (Base,) and type(Derived.__orig_bases__[0]) is Alias

reference = weakref.ref(Derived)
del Derived
gc.collect()
assert reference() is None and Base.__subclasses__() == []
