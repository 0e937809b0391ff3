"""Keywords reach the callee however many positional arguments come before them."""

import functools


class Counter:
    def __call__(self, *values, scale):
        return len(values) * scale, values[-1]


for count in (1, 2**18 - 3, 2**18 - 2, 2**18 - 1, 2**18, 2**19 + 5):
    values = range(count)
    assert max(-1, *values, key=abs) == (count - 1 if count > 2 else -1)
    assert functools.partial(Counter(), scale=2)(*values) == (2 * count, count - 1)
