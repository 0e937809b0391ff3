"""Unpacking gives what iterating does, for any number of targets."""

import collections


class Plain(tuple):
    pass


class Backwards(tuple):
    def __iter__(self):
        return reversed(self)


class Changed(tuple):
    pass


for count in [1, 2, 3, 8, 9, 16, 17, 32, 33, 300]:
    names = [f"v{at}" for at in range(count)]
    targets, scope = ", ".join(names), {}
    exec(
        f"def exactly(source):\n {targets}, = source\n return [{targets}]\n"
        f"def starred(source):\n *first, {targets} = source\n return [*first, {targets}]",
        scope,
    )
    Named = collections.namedtuple("Named", names)
    for make in [tuple, list, Plain, Backwards, Changed, Named._make, dict.fromkeys]:
        source = make(names)
        assert scope["exactly"](source) == scope["starred"](source) == list(iter(source))
    assert scope["starred"](Plain([0, 1, *names])) == [0, 1, *names]
    for source, complaint in [(names[1:], "not enough values"), ([*names, 0], "too many values")]:
        try:
            scope["exactly"](Plain(source))
        except ValueError as error:
            assert str(error).startswith(complaint) and not str(error).endswith(f"got {count + 1})"), error
        else:
            raise AssertionError(count)
    # The later rounds meet a class that has changed its way of iterating.
    Changed.__iter__ = Backwards.__iter__
