from _support import chooser

below = chooser(1)


def numbers():
    return [below(60) * [1, 8, 1024][below(3)] for _ in range(below(40))]


OPERATIONS = ["union", "intersection", "difference", "symmetric_difference"]
digest = 0
current = set()
for _ in range(400):
    other = [list, set, frozenset, dict.fromkeys][below(4)](numbers())
    name = OPERATIONS[below(4)]
    if below(2):
        current = getattr(current, name)(other)
    else:
        getattr(current, "update" if name == "union" else name + "_update")(other)
    for number in numbers()[:6]:
        (current.add if below(2) else current.discard)(number)
    digest = hash((digest, tuple(current), current.pop() if current else 0))
assert digest == 8120881814664696580
