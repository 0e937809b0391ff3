"""Whatever is assigned to or deleted from a class, each operator calls the method that the MRO leads to."""

import random

random.seed(11)
OPERATIONS = {
    "__len__": len,
    "__int__": int,
    "__hash__": hash,
    "__neg__": lambda it: -it,
    "__call__": lambda it: it(),
    "__add__": lambda it: it + 1,
    "__rsub__": lambda it: 1 - it,
    "__lt__": lambda it: it < 1,
    "__getitem__": lambda it: it[0],
    "__getattr__": lambda it: it.missing,
}

for _ in range(20):
    top = type("Top", (), {})
    left, right = type("Left", (top,), {}), type("Right", (top,), {})
    classes = [top, left, right, type("Bottom", (left, right), {})]
    for answer in range(1, 40):
        changed, name = random.choice(classes), random.choice(list(OPERATIONS))
        if name in vars(changed) and random.random() < 0.5:
            delattr(changed, name)
        else:
            setattr(changed, name, lambda *args, answer=answer: answer)
        for cls in classes:
            found = [vars(base)[name] for base in cls.__mro__[:-1] if name in vars(base)]
            try:
                outcome = OPERATIONS[name](cls())
            except TypeError, AttributeError:
                assert not found
            else:
                assert outcome == found[0]() if found else name == "__hash__"
