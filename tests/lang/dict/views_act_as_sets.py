a, b = {1: [], 2: 2, 3: 3}, {1: [], 3: 4, 5: 5}
assert a.keys() & b.keys() == {1, 3}
assert a.keys() - [1] == {2, 3}
assert [9] | a.keys() == {1, 2, 3, 9}
assert a.items() ^ b.items() == {(2, 2), (3, 3), (3, 4), (5, 5)}
assert (1, []) in a.items()
assert a.keys() > {1} and not a.keys() > {1, 2, 3}
assert a.keys().isdisjoint("abc")
assert repr(a.values()) == "dict_values([[], 2, 3])"
assert a.values().mapping[2] == 2
