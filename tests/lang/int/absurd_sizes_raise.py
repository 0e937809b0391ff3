for compute in (
    lambda: 1 << 2**62,
    lambda: 1 << 10**30,
    lambda: (1).to_bytes(2**62),
    lambda: format(1, str(2**62)),
):
    try:
        compute()
    except MemoryError, OverflowError:
        pass
    else:
        raise AssertionError("an impossible size was accepted")

assert 0 << 10**30 == 0 and -5 >> 10**30 == -1
assert (-1) ** (10**30 + 1) == -1
