import _tracemalloc as tracing
import gc
import sys
from _weakref import ref


class Node:
    pass


def allocate(size):
    return [size], bytes(size), sys._getframe().f_lineno


for _ in range(3000):
    before_tracing = allocate(1)

gc.collect()
tracing.start(2)
(small, large, line), caller = allocate(100_000), sys._getframe().f_lineno
assert tracing._get_object_traceback(large) == ((__file__, line), (__file__, caller))
assert tracing._get_object_traceback(small)[0] == (__file__, line)
assert tracing._get_object_traceback(allocate) is None
assert any(size == sys.getsizeof(large) for _, size, _, _ in tracing._get_traces())

held, _ = tracing.get_traced_memory()
del large
current, peak = tracing.get_traced_memory()
assert current < held - 90_000 and peak >= held

# Objects from while tracing is on are collected like any others, before it stops and after.
first, second = Node(), Node()
first.cycle, second.cycle = first, second
watchers = [ref(first), ref(second)]
del first
gc.collect(0)
tracing.stop()
del second
gc.collect()
assert [watcher() for watcher in watchers] == [None, None]
assert tracing._get_traces() == [] and tracing.get_traced_memory() == (0, 0)
