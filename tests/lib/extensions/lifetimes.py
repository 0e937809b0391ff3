import gc
import weakref

from _build import load

sample = load()
Box = sample.Box
events = []


class Child(Box):
    __slots__ = ("more",)

    def __del__(self):
        events.append(self.number)


box = Child(1)
reference = weakref.ref(box, lambda _: events.append("callback"))
del box
assert events == [1, "callback"] and reference() is None and sample.alive() == 0

for kind, attribute in (Box, "item"), (Box, "in_dict"), (Child, "more"), (Child, "item"):
    box = kind()
    setattr(box, attribute, [box])
    del box
    assert sample.alive() == 1
    gc.collect()
    assert sample.alive() == 0

# Cycles are collected without being asked for.
for _ in range(300_000):
    box = Box()
    box.item = box
assert sample.alive() < 150_000

chain = None
for _ in range(200_000):
    box = Box()
    box.item, chain = chain, box
del box, chain
gc.collect()
assert sample.alive() == 0

Extended = sample.extend(dict)
made = Extended()
made["self"] = made["box"] = Box()
made["self"] = made
reference = weakref.ref(Extended)
del made, Extended
gc.collect()
assert sample.alive() == 0
gc.collect()
assert reference() is None
