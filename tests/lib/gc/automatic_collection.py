import gc
from _weakref import ref


class Node:
    pass


def make_cycle(callback=None):
    node = Node()
    node.itself = node
    return ref(node, callback)


# Garbage that has survived a collection is found too, although the heap is not growing.
gc.set_threshold(500, 2, 2)
deaths = []
first = make_cycle(deaths.append)
survivor = first()
gc.collect(0)
del survivor
for _ in range(1_000_000):
    make_cycle()
    if deaths:
        break
assert deaths == [first]

# More references from inside the garbage than a header can count.
hub = Node()
hub.spokes = [hub] * 70_000
watcher = ref(hub)
gc.collect()
assert len(hub.spokes) == 70_000
del hub
gc.collect()
assert watcher() is None
