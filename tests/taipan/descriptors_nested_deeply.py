"""Wrappers nested without limit end in a RecursionError."""

for wrap, use in (
    (staticmethod, lambda it: it(())),
    (lambda it: it.__call__, lambda it: it(())),
    (classmethod, lambda it: it.__isabstractmethod__),
):
    nested = len
    for _ in range(1_000_000):
        nested = wrap(nested)
    try:
        use(nested)
    except RecursionError:
        continue
    raise AssertionError(wrap)
