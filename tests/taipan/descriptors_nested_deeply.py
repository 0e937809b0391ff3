"""Wrappers nested without limit end in a RecursionError, or in the right result where calls need no stack."""

for wrap, use, expected in (
    (staticmethod, lambda it: it(()), 0),
    (lambda it: it.__call__, lambda it: it(()), 0),
    (classmethod, lambda it: it.__isabstractmethod__, False),
):
    nested = len
    for _ in range(200_000):
        nested = wrap(nested)
    try:
        assert use(nested) is expected
    except RecursionError:
        pass


class Circular:
    pass


wrapper = staticmethod(None)
wrapper.__init__(wrapper.__call__)
Circular.__call__ = Circular()
for endless in wrapper, Circular():
    try:
        endless()
    except RecursionError:
        continue
    raise AssertionError(endless)
