"""Every way of calling binds as `inspect` says, and keeps no argument afterwards, even if the call is faulty."""

import inspect
import itertools
import random
import weakref

rng = random.Random(6)
NAMES = "abcde"


class Argument:
    pass


def random_parameters():
    names = list(NAMES[: rng.randrange(6)])
    split = rng.randrange(len(names) + 1)
    first_default = rng.randrange(split + 1)
    positional = [name + ("=None" if at >= first_default else "") for at, name in enumerate(names[:split])]
    named = [name + rng.choice(["", "=None"]) for name in names[split:]]
    star = ["*rest"] if rng.random() < 0.3 else ["*"] * bool(named)
    return ", ".join(positional + star + named + ["**more"] * (rng.random() < 0.3))


for _ in range(150):
    parameters, seen, born = random_parameters(), [], []

    def fresh():
        born.append(weakref.ref(argument := Argument()))
        return argument

    scope = {"seen": seen, "fresh": fresh}
    exec(
        f"def function({parameters}): seen.append(locals())\n"
        f"class Class:\n def __init__(self, {parameters}): del self; seen.append(locals())\n"
        "method = Class.__new__(Class).__init__",
        scope,
    )
    signature = inspect.signature(scope["function"])
    for callee, _ in itertools.product(["function", "Class", "method"], range(4)):
        count, keywords = rng.randrange(5), rng.sample(NAMES + "z", rng.randrange(3))
        call = compile(f"{callee}({', '.join(['fresh()'] * count + [f'{it}=fresh()' for it in keywords])})", "", "exec")
        try:
            exec(call, scope)
        except TypeError:
            assert not seen
        try:
            bound = signature.bind(*[it() for it in born[:count]], **{k: it() for k, it in zip(keywords, born[count:])})
        except TypeError:
            assert not seen, (parameters, count, keywords)
        else:
            bound.apply_defaults()
            assert seen.pop() == bound.arguments, (parameters, count, keywords)
            del bound
        assert len(born) == count + len(keywords) and not any(it() for it in born)
        born.clear()
