from functools import Placeholder, cmp_to_key, lru_cache, partial, reduce

calls = []


@lru_cache(maxsize=2)
def remembered(number):
    calls.append(number)


for number in (1, 2, 1, 3, 1, 2):
    remembered(number)
assert calls == [1, 2, 3, 2]
assert remembered.cache_info() == (2, 4, 2, 2)


def arguments(*args, **kwargs):
    return args, kwargs


inner = partial(arguments, Placeholder, 2, Placeholder, 4, a=1)
outer = partial(inner, 1, b=2)
assert outer.func is arguments
assert outer(3, 5, a=0) == ((1, 2, 3, 4, 5), {"a": 0, "b": 2})
assert partial(arguments, 1, 2)(3, a=4) == ((1, 2, 3), {"a": 4})
assert reduce(lambda a, b: a - b, [1, 2], initial=10) == 7
assert sorted([1, 3, 2], key=cmp_to_key(lambda a, b: b - a)) == [3, 2, 1]
