"""An MRO keeps the order of the bases and of each base's MRO, and follows assignments to __bases__."""

import random

random.seed(5)
made = refused = 0
for _ in range(30):
    classes = []
    for number in range(12):
        bases = tuple(random.sample(classes, random.randint(0, min(3, len(classes)))))
        try:
            cls = type(f"C{number}", bases, {})
        except TypeError as error:
            assert "consistent method resolution" in str(error)
            refused += 1
            continue
        made += 1
        classes.append(cls)
        for order in (bases, *(base.__mro__ for base in bases)):
            assert tuple(it for it in cls.__mro__ if it in order) == order
        assert all(cls in base.__subclasses__() for base in bases)
assert made and refused


class Old:
    def __len__(self):
        return 1


class New:
    def __len__(self):
        return 2


class Child(Old):
    pass


class Grandchild(Child):
    pass


assert len(Grandchild()) == 1
Child.__bases__ = (New,)
assert len(Grandchild()) == 2 and Grandchild.__mro__ == (Grandchild, Child, New, object)
assert Old.__subclasses__() == [] and New.__subclasses__() == [Child]
for bases in ((Grandchild,), (), (1,), (int,), (New, New)):
    try:
        Child.__bases__ = bases
    except TypeError:
        assert Child.__bases__ == (New,) and len(Grandchild()) == 2
    else:
        raise AssertionError(bases)
