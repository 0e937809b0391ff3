import marshal

from _support import chooser


below = chooser(99)


def atom():
    size = below(130)
    choices = [None, True, ..., 2**size - below(2), -(2**size), size / 7, -0.0, size * 1j, b"x" * size]
    choices += ["ab" * size * 2, "é\ud800" * size]
    return choices[below(len(choices))]


def value(depth):
    items = [value(depth - 1) if depth else atom() for _ in range(below(4))]
    return [items, tuple(items), {atom(): item for item in items}, {atom()}, frozenset([atom()])][below(5)]


for _ in range(150):
    original = value(2)
    for version in range(marshal.version + 1):
        assert repr(marshal.loads(marshal.dumps(original, version))) == repr(original)

cycle = []
cycle.append(cycle)
copy = marshal.loads(marshal.dumps(cycle))
assert copy[0] is copy

code = compile("def f(x): return x[1:2] in {1, 'a'}", "<test>", "exec")
data = marshal.dumps(code)
assert marshal.loads(data) == code
for length in range(len(data)):
    try:
        marshal.loads(data[:length])
    except EOFError:
        pass
    else:
        raise AssertionError(length)

for bad in b"?", b"r\0\0\0\0", b"s\xff\xff\xff\xff", b")\1" * 5000 + b"N":
    try:
        marshal.loads(bad)
    except ValueError:
        pass
    else:
        raise AssertionError(bad)
