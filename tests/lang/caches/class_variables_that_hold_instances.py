"""A class variable may be rebound to instances, whose classes may become descriptors and cease to be."""


class Plain:
    pass


class Owner:
    current = None


class Derived(Owner):
    pass


bare, shadowed = Derived(), Derived()
shadowed.current = "own"


def seen():
    readings = {(bare.current, shadowed.current, Derived.current) for _ in range(300)}
    assert len(readings) == 1
    return readings.pop()


for value in (None, Plain(), Plain(), 1, Plain()):
    Owner.current = value
    assert seen() == (value, "own", value)

Plain.__get__ = lambda *_: "got"
assert seen() == ("got", "own", "got")
Plain.__set__ = lambda *_: None
assert seen() == ("got", "got", "got")
del Plain.__get__, Plain.__set__, value
Owner.current = 5
assert seen() == (5, "own", 5)
