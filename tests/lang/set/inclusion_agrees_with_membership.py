samples = [(), (1,), (1, 2), (65,), (1, 65), (1.0, 2), ("a", -1), (-2, "a"), range(64), range(70)]
for first in samples:
    for second in samples:
        within, around = all(item in second for item in first), all(item in first for item in second)
        for a in (set(first), frozenset(first)):
            for b in (set(second), frozenset(second)):
                assert (a <= b, a >= b, a == b) == (within, around, within and around)
                assert (a < b, a > b, a != b) == (within and not around, around and not within, not (within and around))
