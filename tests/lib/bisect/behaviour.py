import bisect

items = [0, 1, 1, 1, 3]
for wanted in range(-1, 5):
    assert bisect.bisect_left(items, wanted) == sum(item < wanted for item in items)
    assert bisect.bisect_right(tuple(items), wanted) == sum(item <= wanted for item in items)
assert bisect.bisect_left(range(2**63 - 1), 2**63 - 2) == 2**63 - 2
bisect.insort_left(items, -1, key=abs)
assert items == [0, -1, 1, 1, 1, 3]
