from _support import message


class Meddler:
    def __hash__(self):
        return 7

    def __eq__(self, other):
        items.clear()
        items.update(range(100, 150))
        return False


items = {Meddler()}
items.add(7)
assert items == {7, *range(100, 150)}

walk = iter(items)
items.pop()
assert message(RuntimeError, next, walk) == "Set changed size during iteration"

assert {1} in {frozenset({1})}
assert message(TypeError, items.add, {1}) == "cannot use 'set' as a set element (unhashable type: 'set')"
