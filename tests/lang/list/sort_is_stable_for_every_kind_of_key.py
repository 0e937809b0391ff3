from _support import chooser

below = chooser(1)


def insertion_sorted(items, key):
    result = []
    for item in items:
        at = len(result)
        while at and key(item) < key(result[at - 1]):
            at -= 1
        result.insert(at, item)
    return result


KEYS = [
    lambda: below(20) - 10,
    lambda: (below(5) - 2) * 2**62,
    lambda: [0.0, -0.0, 1.5, -1.5, 1e300, -1e-300, float("inf")][below(7)],
    lambda: "abcdefg"[: below(2) * 7] + "".join("\0a\xff\u0100\U00010000"[below(5)] for _ in range(below(4))),
    lambda: (below(3), str(below(3))),
    lambda: [below(4), below(4) + 0.5, True][below(3)],
]
for make_key in KEYS:
    for size in (0, 1, 2, 7, 90):
        pairs = [(make_key(), n) for n in range(size)]
        expected = insertion_sorted(pairs, lambda pair: pair[0])
        assert sorted(pairs, key=lambda pair: pair[0]) == expected
        assert sorted(pairs[::-1], key=lambda pair: pair[0], reverse=True) == expected[::-1]
        assert repr(sorted(key for key, _ in pairs)) == repr([key for key, _ in expected])
