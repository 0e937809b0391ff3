"""Under random edits, a bytearray behaves as a list of ints does."""

from _support import numbers


random = numbers(2)
array, model = bytearray(), []
for _ in range(1500):
    start, stop = (next(random) % (len(model) + 3) - 1 for _ in range(2))
    new = [next(random) % 256 for _ in range(next(random) % 40)]
    choice = next(random) % 6
    for sequence in array, model:
        if choice == 0:
            sequence[start:stop] = new
        elif choice == 1:
            del sequence[: len(new)]
        elif choice == 2:
            del sequence[start : stop : len(new) % 7 - 3 or None]
        elif choice == 3:
            sequence.insert(start, len(new))
        else:
            sequence.extend(new)
    assert list(array) == model
