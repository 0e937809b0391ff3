"""An answer that is known already still gives way to registration, to overrides and to a profiler."""

import abc
import sys


class Shape(abc.ABC):
    pass


class Square:
    pass


class Pretender:
    __class__ = Square


def answers(value, kind=Shape):
    return {isinstance(value, kind) for _ in range(3)}


assert answers(Square()) == answers(Pretender()) == {False}
Shape.register(Square)
assert answers(Square()) == answers(Pretender()) == {True}
assert answers(1) == {False}

original = abc._abc_instancecheck
abc._abc_instancecheck = lambda kind, value: True
assert answers(1) == {True}
abc._abc_instancecheck = original
assert answers(1) == {False}

calls = []
sys.setprofile(lambda frame, event, _: event == "call" and calls.append(frame.f_code.co_name))
isinstance(1, Shape)
sys.setprofile(None)
assert calls == ["__instancecheck__"], calls


class Meta(type):
    pass


class Plain(metaclass=Meta):
    pass


assert answers(int, Plain) == {False}
Meta.__instancecheck__ = type.__subclasscheck__


class Derived(Plain):
    pass


assert answers(Derived, Plain) == {True}
