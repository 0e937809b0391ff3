"""An instance releases its slots and attributes as soon as it dies, and a cycle through them is collected."""

import gc

dead = []


class Witness:
    def __del__(self):
        dead.append(1)


class Slotted:
    __slots__ = ("slot", "__dict__")


for cls in (Slotted, *(type("Sub", (base,), {}) for base in (object, dict, tuple, float, ValueError))):
    for count in (1, 5, 40, 200):
        for is_cyclic in (False, True):
            dead.clear()
            instance = cls()
            instance.slot = Witness()
            for number in range(count):
                setattr(instance, f"a{number}", Witness())
            instance.itself = instance if is_cyclic else None
            del instance
            if is_cyclic:
                gc.collect()
            assert len(dead) == count + 1

chain = None
for _ in range(100_000):
    link = Slotted()
    link.next, chain = chain, link
del chain, link
