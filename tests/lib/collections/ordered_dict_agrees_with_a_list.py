from collections import OrderedDict

from _support import chooser


below = chooser(1)


table, order = OrderedDict(), []
for _ in range(3000):
    key, last, action = below(30), below(2), below(8)
    if key not in order:
        table[key] = -key
        order.append(key)
    elif action < 5:
        table.move_to_end(key, last)
        order.remove(key)
        order.insert(len(order) * last, key)
    elif action < 7:
        assert table.popitem(last)[0] == order.pop(-last)
    else:
        del table[key]
        order.remove(key)
    assert list(table) == order
    assert next(reversed(table.values()), None) == (-order[-1] if order else None)

table = OrderedDict.fromkeys(range(500))
for key in range(1, 499):
    del table[key]
assert list(table) == [0, 499] == list(reversed(table))[::-1]
