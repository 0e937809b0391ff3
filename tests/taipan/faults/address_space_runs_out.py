"""Under a cap on address space, running out is a MemoryError that can be handled, whatever was being allocated."""

# Not under stress: collect, expose, no-pages, since the reserve is for objects in pages.

import resource
import threading


class Node:
    def __init__(self, next):
        self.next = next


def instances():
    chain = None
    while True:
        chain = Node(chain)


def natively():
    list(zip(range(10**12), map(str, range(10**12)), strict=True))


def buffers():
    chain = None
    while True:
        chain = (chain, bytes(3000), bytearray(700))


def mixed():
    chain = None
    while True:
        chain = (chain, dict.fromkeys(range(30)), "x" * 900 + str(id(chain)), 10**4000 + id(chain), set(range(40)))


def one_block():
    return [None] * 10**9


resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))
thread = threading.Thread(target=bytearray, args=[50 << 20])
thread.start()
thread.join()

for grow in (instances, natively, buffers, one_block, instances, *[mixed] * 20):
    try:
        grow()
    except MemoryError:
        continue
    raise AssertionError(grow)
