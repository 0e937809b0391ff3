"""An object with no `__eq__` is found by identity, or by an item that claims to equal it."""


class Agreeable:
    def __eq__(self, other):
        return True


plain = object()
assert None not in ["a", int, plain]
assert [plain, "a", None].index(None) == 2
assert ("a", int, Agreeable(), plain).index(plain) == 2
assert [int, "a", int, 1.5, Agreeable()].count(int) == 3
