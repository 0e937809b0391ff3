"""Nothing makes native code see an object with another class's fields."""


def refused(action, *args):
    try:
        action(*args)
    except TypeError:
        return True
    return False


class Plain:
    pass


class One:
    __slots__ = ("a",)


class Other:
    __slots__ = ("b",)


class Thief:
    a = One.a
    __len__ = list.__len__
    append = list.append


class Liar(type):
    def mro(cls):
        return [cls, list, object]


assert refused(type, "Both", (One, Other), {}) and refused(type, "Both", (list, dict), {})
assert refused(type, "Sized", (tuple,), {"__slots__": ("a",)})
assert refused(setattr, One(), "__class__", Other) and refused(setattr, Plain(), "__class__", One)
assert refused(setattr, 1, "__class__", Plain) and refused(setattr, Plain(), "__class__", object)
assert refused(object.__new__, list) and refused(list.__new__, dict) and refused(int.__new__, bool)
assert refused(getattr, Thief(), "a") and refused(len, Thief()) and refused(lambda: Thief().append(1))
assert refused(Liar, "Fake", (), {})
assert refused(object.__setattr__, Plain, "x", 1) and refused(setattr, int, "x", 1)
assert refused(vars(dict)["fromkeys"], list, [])
