assert repr(dict[str, list[int | None]]) == "dict[str, list[int | None]]"
assert repr(tuple[()]) == "tuple[()]" and repr([*tuple[int, ...]]) == "[*tuple[int, ...]]"
assert list[int]([1]) == [1] and list[int].append is list.append
assert list[int] == list[int] != list[str] and hash(list[int]) == hash(list[int])
assert isinstance(None, int | None) and not isinstance("", int | None) and issubclass(bool, str | int)

members = [int, str, list[int], None, bytes, float, dict[str, int], set, complex, range, slice]
state = 3
for _ in range(100):
    chosen = [object]
    for _ in range(12):
        state = (state * 1103515245 + 12345) % 2**31
        chosen.append(members[(state >> 8) % len(members)])
    forwards = backwards = object
    for first, last in zip(chosen, reversed(chosen)):
        forwards, backwards = forwards | first, backwards | last
    assert forwards == backwards and hash(forwards) == hash(backwards)
    assert list(forwards.__args__) == [type(None) if it is None else it for it in dict.fromkeys(chosen)]
