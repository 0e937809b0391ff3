from _support import message


class Meddler:
    def __init__(self, change):
        self.change = change

    def __hash__(self):
        return 7

    def __eq__(self, other):
        change, self.change = self.change, lambda: None
        change()
        return False


table = {Meddler(lambda: table.clear()): 1}
table[7] = 2
assert table == {7: 2}
table = {Meddler(lambda: table.update(dict.fromkeys(range(100, 200)))): 1}
table[7] = 2
assert len(table) == 102 and table[7] == 2

table = {1: 1}
keys = iter(table)
table[2] = 2
assert message(RuntimeError, next, keys) == "dictionary changed size during iteration"

table = {1: 1}
keys = iter(table)
del table[next(keys)]
table[2] = 2
assert message(RuntimeError, next, keys) == "dictionary keys changed during iteration"

assert message(TypeError, table.get, []) == "cannot use 'list' as a dict key (unhashable type: 'list')"
