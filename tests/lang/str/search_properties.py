"""Searching, splitting and replacing agree with one another, for every width and for bytes."""

from _support import numbers


random = numbers(1)


def text(letters, most):
    return "".join(letters[next(random) % len(letters)] for _ in range(next(random) % most))


def check(haystack, needle, new):
    starts = [at for at in range(len(haystack)) if haystack[at : at + len(needle)] == needle]
    assert haystack.find(needle) == (starts[0] if starts else -1)
    assert haystack.rfind(needle) == (starts[-1] if starts else -1)
    pieces = haystack.split(needle)
    assert len(pieces) == haystack.count(needle) + 1
    assert needle.join(pieces) == haystack == needle.join(haystack.rsplit(needle, 2))
    assert haystack.replace(needle, new) == new.join(pieces)
    assert haystack[:0].join(haystack.rpartition(needle)) == haystack


for letters in "ab", "aaaaaaaé", "aaaЖ", "ЖЖЖЖЖ😀":
    for _ in range(40):
        case = text(letters, 120), letters[0] + text(letters, 5), text(letters, 4)
        check(*case)
        check(*(part.encode() for part in case))
        check(*(bytearray(part, "utf-8") for part in case))

assert "abc".find("", 3) == 3 and "abc".find("", 4) == -1 and "abc".count("", 1) == 3
assert not "abc".startswith("", 4) and "abc".endswith(("x", "b"), None, -1)
assert "ab".replace("", "-", 2) == "-a-b"
