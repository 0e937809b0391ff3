"""Seeded: in random graphs, a collection frees the nodes that the root cannot reach and no others."""

import gc
from _random import Random
from _weakref import ref

rng = Random(3)


class Node:
    pass


def build(size):
    nodes = [Node() for _ in range(size)]
    edges = [[rng.getrandbits(16) % size for _ in range(rng.getrandbits(2))] for _ in nodes]
    for node, targets in zip(nodes, edges):
        node.links = (list, tuple, dict.fromkeys, set)[rng.getrandbits(2)](nodes[target] for target in targets)
    return nodes[0], [ref(node) for node in nodes], edges


for _ in range(12):
    root, watchers, edges = build(60)
    reachable = [0]
    for index in reachable:
        reachable += set(edges[index]) - set(reachable)
    gc.collect()
    assert [index for index, watcher in enumerate(watchers) if watcher()] == sorted(reachable)
