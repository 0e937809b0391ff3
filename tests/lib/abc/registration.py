"""Registering a class overturns an earlier answer, and keeps nothing alive."""

import abc
import gc
import weakref


class Shape(abc.ABC):
    @abc.abstractmethod
    def area(self): ...


class Square:
    pass


assert not isinstance(Square(), Shape)
Shape.register(Square)
assert isinstance(Square(), Shape) and issubclass(type("Tile", (Square,), {}), Shape)

reference = weakref.ref(Square)
del Square
gc.collect()
assert reference() is None
# A new class may get the dead one's address.
assert not any(issubclass(type("Other", (), {}), Shape) for _ in range(200))

try:
    Shape()
except TypeError as error:
    assert str(error).endswith("for abstract method 'area'")
else:
    raise AssertionError
