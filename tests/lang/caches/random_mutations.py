"""An attribute read through a warm instruction always agrees with `getattr`, however objects and classes change."""

import random


class Base:
    pass


class Child(Base):
    pass


class Slotted:
    __slots__ = ("x",)


def read(target):
    try:
        return target.x
    except AttributeError:
        return "missing"


def write(target, value):
    target.x = value


rng = random.Random(11)
objects = [Base(), Base(), Child(), Child(), Slotted(), Base, Child, random]
for step in range(4000):
    target = rng.choice(objects)
    try:
        match rng.randrange(12):
            case 0:
                write(target, step)
            case 1:
                del target.x
            case 2:
                setattr(target, f"other{step % 20}", step)
            case 3:
                rng.choice([Base, Child]).x = rng.choice([property(lambda self: -1), staticmethod(len), None])
            case 4:
                objects[rng.randrange(4)] = rng.choice([Base, Child])()
    except AttributeError:
        pass
    assert read(target) == getattr(target, "x", "missing")
