"""A dict that was made with its size known takes more keys, and so does its copy."""

for size in range(1, 48):
    pairs = [(f"k{number}", number) for number in range(size)]
    record = eval(repr(dict(pairs)))
    for number in range(size, 2 * size + 3):
        copy = record.copy()
        for each in (record, copy):
            each[number * 16] = number
        pairs.append((number * 16, number))
        assert list(record.items()) == list(copy.items()) == pairs
        assert all(copy[key] == value for key, value in pairs)
