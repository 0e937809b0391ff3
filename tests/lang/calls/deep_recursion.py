import sys


def depth(n):
    return 0 if n == 0 else 1 + depth(n - 1)


class Node:
    def __getattr__(self, name):
        return getattr(Node(), name)


for runaway in (lambda: depth(-1), lambda: Node().x):
    try:
        runaway()
    except RecursionError:
        pass
    else:
        raise AssertionError("no RecursionError")

sys.setrecursionlimit(300_000)
assert depth(200_000) == 200_000
try:
    Node().x
except RecursionError:
    pass
else:
    raise AssertionError("the native stack has no limit")
