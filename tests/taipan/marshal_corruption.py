"""Damaged data gives a value or an exception, from bytes and from files alike."""

import io
import marshal

ERRORS = (EOFError, ValueError, TypeError, SystemError, OverflowError)
loop = ([], 2**70, 1.5, 2j, "é", b"x", {1: frozenset("ab")}, {None}, slice(1))
loop[0].append(loop)
SAMPLES = marshal.dumps(loop), marshal.dumps(compile("def f(a): return a.b + 1", "name", "exec"))


def outcome(load, source):
    try:
        return type(load(source))
    except ERRORS as error:
        return type(error)


for sample in SAMPLES:
    for end in range(len(sample)):
        assert outcome(marshal.loads, sample[:end]) is EOFError

state = 7
for sample in SAMPLES * 400:
    damaged = bytearray(sample)
    for _ in range(2):
        state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
        damaged[(state >> 40) % len(damaged)] = (state >> 32) % 256
    assert outcome(marshal.loads, damaged) is outcome(marshal.load, io.BytesIO(damaged))

# A tuple directly inside itself, one used as a key before it is whole, and one of an impossible length.
assert outcome(marshal.loads, b"\xa9\x01r\0\0\0\0") is ValueError
assert outcome(marshal.loads, b"\xa9\x01{r\0\0\0\0N0") is TypeError
HUGE = b"\xa8\xff\xff\xff\x7f[\x01\0\0\0r\0\0\0\0"
assert outcome(marshal.loads, HUGE) is outcome(marshal.load, io.BytesIO(HUGE)) is EOFError
