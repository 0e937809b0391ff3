from _support import message

for huge in (2**58, 2**62, 2**63 - 1):
    message(MemoryError, lambda n: [1, 2] * n, huge)
    message(MemoryError, lambda n: (1, 2) * n, huge)
    message(MemoryError, list, range(huge))
    assert [] * huge == []
    assert () * huge == ()
message(OverflowError, lambda n: [1] * n, 2**63)
