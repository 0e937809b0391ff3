from _support import message


def copied(iterator):
    make, args, *state = iterator.__reduce__()
    copy = make(*args)
    if state and state[0] is not None:
        copy.__setstate__(state[0])
    return copy


for source in ([1, 2, 3], (1, 2, 3), range(1, 4), range(2**70, 2**70 + 3), {1: 0, 2: 0, 3: 0}):
    for make in (iter, reversed):
        iterator = make(source)
        next(iterator)
        assert list(copied(iterator)) == list(iterator) == list(make(source))[1:]
        assert list(copied(iterator)) == []

assert list(enumerate("ab", 2**62 - 1)) == [(2**62 - 1, "a"), (2**62, "b")]
assert message(ValueError, list, zip("ab", "ab", "a", strict=True)) == "zip() argument 3 is shorter than arguments 1-2"
assert message(ValueError, list, map(max, "a", "ab", strict=True)) == "map() argument 2 is longer than argument 1"
assert list(map(next, [iter("a"), iter(""), iter("b")])) == ["a"]
