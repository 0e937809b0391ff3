assert sum([0.1] * 10) == 1.0
assert sum([1, True, 1e100, 1, -1e100]) == 1.0
assert sum([2**62, 2**62, 2**62]) == 3 * 2**62
assert sum([0.1j] * 10, 0.5) == 0.5 + 1j
assert sum([[1], [2]], []) == [1, 2]
assert repr(min(1, 1.0)) == repr(max([1, 1.0])) == "1"
assert max("a", "bb", "cc", key=len) == "bb"
assert min([], default=None, key=None) is None
