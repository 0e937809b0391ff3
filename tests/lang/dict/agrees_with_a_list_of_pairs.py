from _support import chooser

below = chooser(1)


class Colliding:
    def __init__(self, number):
        self.number = number

    def __hash__(self):
        return self.number % 3

    def __eq__(self, other):
        return isinstance(other, Colliding) and self.number == other.number


for make_key in (int, str, lambda n: n << 32, lambda n: (n, str(n)), Colliding):
    table, model = {}, []
    for step in range(700):
        key = make_key(below(40))
        at = next((at for at, (known, _) in enumerate(model) if known == key), None)
        action = below(10)
        if action < 5:
            table[key] = step
            model[slice(len(model), None) if at is None else slice(at, at + 1)] = [(key, step)]
        elif action < 8:
            assert table.pop(key, None) == (None if at is None else model.pop(at)[1])
        elif action == 8 and model:
            assert table.popitem() == model.pop()
        else:
            table = table.copy()
        assert len(table) == len(model)
    assert list(table.items()) == model
    assert list(reversed(table.items())) == model[::-1]
