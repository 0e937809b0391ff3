"""C is told of changes to the dicts and classes that it watches, and of switches between contexts."""

import contextvars
import ctypes as c

from _support import message

api, obj = c.pythonapi, c.py_object
ADDED, MODIFIED, DELETED, CLONED, CLEARED, DEALLOCATED = range(6)
events = []


@c.PYFUNCTYPE(c.c_int, c.c_int, c.c_void_p, c.c_void_p, c.c_void_p)
def on_dict(event, _, *addresses):
    events.append((event, *[c.cast(address, obj).value for address in addresses if address]))
    return 0


def taken():
    seen = events[:]
    events.clear()
    return seen


watcher = api.PyDict_AddWatcher(on_dict)
table = {}
api.PyDict_Watch(watcher, obj(table))
table["a"] = 1
table["a"] += 0.5
del table["a"]
assert taken() == [(ADDED, "a", 1), (MODIFIED, "a", 1.5), (DELETED, "a")]
table.update({1: 2})
table.clear()
table.clear()
assert taken() == [(CLONED, {1: 2}), (CLEARED,)]
api.PyDict_Unwatch(watcher, obj(table))
table["b"] = 2
api.PyDict_Watch(watcher, obj(table))
del table
assert taken() == [(DEALLOCATED,)]
assert message(ValueError, api.PyDict_Watch, watcher, obj([])) == "Cannot watch non-dictionary"

# Code that is already hot must stop storing in place.
space = {"total": 0, "counts": {0: 0}}
exec("def add(n):\n    global total\n    for _ in range(n):\n        total += 1\n        counts[0] += 1", space)
space["add"](20_000)
for dictionary in space, space["counts"]:
    api.PyDict_Watch(watcher, obj(dictionary))
space["add"](3000)
assert taken() == [(MODIFIED, key, n) for n in range(20_001, 23_001) for key in ("total", 0)]


class Base:
    pass


class Derived(Base):
    pass


instance = Base()
api.PyDict_Watch(watcher, obj(vars(instance)))
for n in range(3000):
    instance.x = n
assert taken() == [(MODIFIED if n else ADDED, "x", n) for n in range(3000)]
api.PyDict_ClearWatcher(watcher)
instance.x = None
assert not events and message(ValueError, api.PyDict_ClearWatcher, watcher) == f"No dict watcher set for ID {watcher}"

on_class = c.PYFUNCTYPE(c.c_int, obj)(lambda class_: events.append(class_) or 0)
watcher = api.PyType_AddWatcher(on_class)
api.PyType_Watch(watcher, obj(Derived))
for n in range(3):
    Base.limit = n
    assert Derived.limit == n and set(taken()) == {Derived}
api.PyType_Unwatch(watcher, obj(Derived))
Derived.limit = 5
assert not events
api.PyType_ClearWatcher(watcher)

on_switch = c.PYFUNCTYPE(c.c_int, c.c_int, obj)(lambda _, context: events.append(context) or 0)
outer, inner = contextvars.copy_context(), contextvars.Context()
watcher = api.PyContext_AddWatcher(on_switch)
outer.run(inner.run, int)
api.PyContext_ClearWatcher(watcher)
assert len(events) == 4 and events[0] is events[2] is outer and events[1] is inner
