from _support import message


class Meddler:
    def __eq__(self, other):
        items.clear()
        return False

    def __lt__(self, other):
        assert items == []
        items.append(1)
        del items[:]
        return False


class Witness:
    def __del__(self):
        seen.append(items.copy())


items = [Meddler(), Meddler(), 1]
assert 1 not in items
items = [Meddler(), Meddler()]
assert items == [1, 2] or items == []
items = [Meddler(), Meddler()]
assert message(ValueError, items.sort) == "list modified during sort"
assert len(items) == 2

# A finaliser sees the list only after the change is complete.
seen = []
items = [Witness(), 1, Witness(), 2]
del items[::2]
assert seen == [[1, 2], [1, 2]]
seen = []
items = [Witness(), Witness(), 3]
items[:2] = [1, 2]
assert seen == [[1, 2, 3], [1, 2, 3]]
