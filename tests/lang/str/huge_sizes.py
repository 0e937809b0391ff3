"""A result that cannot exist is an error, not a crash."""

import sys

HUGE = sys.maxsize
for action in (
    lambda: "ab" * HUGE,
    lambda: "é" * (HUGE // 2),
    lambda: "a".center(HUGE),
    lambda: "a".ljust(HUGE // 2, "😀"),
    lambda: ("\t" * 1_000_000).expandtabs(2**31 - 1),
    lambda: ("a" * 20_000_000).replace("a", "b" * 20_000_000),
    lambda: format("a", f">{HUGE}"),
    lambda: "%*d" % (HUGE, 1),
    lambda: b"a".zfill(HUGE),
    lambda: bytes(HUGE),
    lambda: bytearray(HUGE),
    lambda: bytearray(b"ab").__imul__(HUGE),
    lambda: bytearray(b"a").resize(HUGE),
):
    try:
        action()
    except (MemoryError, OverflowError):
        continue
    raise AssertionError(f"no error on line {action.__code__.co_firstlineno}")
