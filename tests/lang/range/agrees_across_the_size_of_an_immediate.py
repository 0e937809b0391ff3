for base in (0, 2**62 - 4, -(2**62) + 4, 2**63, -(2**100)):
    for step in (1, -1, 3, -3, 2**61):
        for count in (0, 1, 4):
            numbers = range(base, base + step * count, step)
            expected = [base + step * n for n in range(count)]
            assert len(numbers) == count
            assert list(numbers) == expected
            assert list(reversed(numbers)) == list(numbers[::-1]) == expected[::-1]
            assert [numbers.index(number) for number in expected] == list(range(count))
            assert base - step not in numbers
            assert (base + 1 in numbers) == (base + 1 in expected)
            assert iter(numbers).__length_hint__() == count
