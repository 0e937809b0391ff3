import itertools as it

for size in range(5):
    for length in range(5):
        rows = list(it.product(range(size), repeat=length))
        assert len(rows) == size**length and rows == sorted(rows)
        distinct = [row for row in rows if len(set(row)) == length]
        assert list(it.permutations(range(size), length)) == distinct
        assert list(it.combinations(range(size), length)) == [row for row in distinct if list(row) == sorted(row)]
        assert list(it.combinations_with_replacement(range(size), length)) == [r for r in rows if list(r) == sorted(r)]

for start in range(4):
    for stop in (None, 0, 2, 9):
        for step in (1, 3):
            assert list(it.islice(range(7), start, stop, step)) == list(range(7))[start:stop:step]

ahead, behind = it.tee(range(300))
assert list(ahead) == list(behind) == list(range(300))
assert [(key, "".join(run)) for key, run in it.groupby("aAbB", str.lower)] == [("a", "aA"), ("b", "bB")]
assert list(it.zip_longest("ab", "c", "", fillvalue="-")) == [("a", "c", "-"), ("b", "-", "-")]
assert list(it.accumulate([1, 2], initial=5)) == [5, 6, 8]
assert list(it.batched(it.chain("ab", "", "c"), 2)) == [("a", "b"), ("c",)]
assert list(it.pairwise(it.islice(it.cycle("ab"), 3))) == [("a", "b"), ("b", "a")]
assert list(it.takewhile(lambda n: n <= 2**62, it.count(2**62 - 1))) == [2**62 - 1, 2**62]
assert list(it.dropwhile(bool, [1, 0, 1])) == [0, 1]
