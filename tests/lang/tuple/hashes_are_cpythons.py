class Pair(tuple):
    pass


assert hash(()) == 5740354900026072187
assert hash((1, 2)) == -3550055125485641917
assert hash(Pair((1, 2))) == hash((1.0, 2)) == hash((True, 2))
assert hash(frozenset()) == 133146708735736
assert hash(range(0)) == hash(range(5, 2)) == hash((0, None, None))
