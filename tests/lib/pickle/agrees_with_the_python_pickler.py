import io
import pickle
from collections import OrderedDict, deque

from _support import chooser


below = chooser(1)


class Plain:
    def __init__(self, part):
        self.part = part

    def __eq__(self, other):
        return type(other) is Plain and self.part == other.part


def atom():
    power = 2 ** below(72)
    text = "a\n\\\xe9\u20ac\ud800\U0001f600"[below(7) :] * below(60)
    return [None, True, power, -power, power - 1, -power - 1, power / 3, text, bytes(range(below(9))), len][below(10)]


def sample(depth):
    if depth == 0:
        return atom()
    items = [sample(depth - 1) for _ in range(below(5))]
    items += items[:1]
    kind = below(9)
    if kind < 4:
        return [list, tuple, deque, Plain][kind](items)
    if kind < 6:
        return [dict, OrderedDict][kind - 4](enumerate(items))
    return [set, frozenset, bytearray][kind - 6](below(256) for _ in items)


for _ in range(40):
    value = sample(3)
    for protocol in range(6):
        data = pickle.dumps(value, protocol)
        assert pickle.loads(data) == pickle._loads(data) == value
        assert pickle.loads(pickle._dumps(value, protocol)) == value
        if protocol >= 3:
            assert data == pickle._dumps(value, protocol)

# Frames and large payloads leave a file just after each pickle, whether or not it can peek.
values = [list(range(40_000)), b"x" * 70_000, ["y" * 70_000, 1], None]
stream = b"".join(pickle.dumps(value) for value in values) + b"rest"
for file in (io.BytesIO(stream), io.BufferedReader(io.BytesIO(stream), 100)):
    assert [pickle.load(file) for _ in values] == values
    assert file.read() == b"rest"
