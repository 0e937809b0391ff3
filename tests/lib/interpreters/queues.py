"""Random values come back equal from a trip through another interpreter."""
import random
from concurrent import interpreters

rng = random.Random(2)


def value(depth):
    kind = rng.randrange(8 if depth else 5)
    if kind < 5:
        return [None, rng.getrandbits(rng.randrange(90)), rng.random(), chr(rng.randrange(0x3000)), rng.randbytes(3)][kind]
    items = [value(depth - 1) for _ in range(rng.randrange(4))]
    return [tuple(items), items, dict(enumerate(items))][kind - 5]


values = [value(3) for _ in range(200)]
there, back = interpreters.create_queue(), interpreters.create_queue()
for item in values:
    there.put(item)
other = interpreters.create()
other.prepare_main(there=there, back=back)
other.exec("while not there.empty(): back.put(there.get())\nback.put('orphan')")
assert [back.get() for _ in values] == values
other.close()
assert back.get() is interpreters._queues.UNBOUND and back.empty()
