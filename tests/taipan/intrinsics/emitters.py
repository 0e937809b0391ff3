"""Each emitter agrees with its `impl` and with the interpreter, and Cranelift compiles it for amd64 and for arm64."""
import _intrinsics
import builtins
import collections.abc
import copy
import importlib
import math
import random
import sys

from _library import outcome, restart_eagerly

restart_eagerly()
random.seed(4)
INTS = [3, 0, 1, -1, 255, 256, -7, 2**31, 2**53 + 1, 2**62 - 1, -(2**62), *(random.randint(-999, 999) for _ in range(6))]
FLOATS = [2.5, 0.0, -0.0, -0.5, -3.0, 1e-320, 2.0**62, 2.0**63, -(2.0**63), 1e300, math.inf, -math.inf, math.nan]
FLOATS += [random.uniform(-1, 1) * 10 ** random.randint(0, 18) for _ in range(6)]
# Code is compiled for the first value of a pool, and then given the others.
POOLS = {
    "i64": INTS,
    "f64": FLOATS,
    "u1": [True, False],
    "str": ["a", "", "\0", "ab", "é", "😀"],
    "bytes": [b"a", b"", b"abc"],
    "list": [[1, "a"], [], [0.5] * 9],
    "tuple": [(1, 2), (), (int, str)],
    "dict": [{"a": 1, 3: 2}, {}, {1.0: None}],
    "set": [{3, "a"}, set()],
    "range": [range(3), range(0), range(9, -9, -4)],
    "type": [int, str, object, list],
}


def pools(kind):
    if kind == "str":
        return [POOLS[kind], ["__class__", "__doc__", "real", "missing"]]
    return [POOLS[kind]] if kind in POOLS else [INTS, FLOATS] if kind == "real" else list(POOLS.values())


def shown(function, args):
    """What a call gives, and what it leaves of its arguments."""
    args = list(map(copy.copy, args))
    result = outcome(function, *args)
    if isinstance(result, collections.abc.Iterator):
        result = type(result), [item for _, item in zip(range(12), result)]
    return repr((result, args))


def wrong_guesses():
    return sum(map(sys._jit.statistics().get, ["Exit(Range)", "Exit(Overflow)", "Exit(Type)", "Exit(Tag)", "Exit(Missing)"]))


def callers(record, count):
    """The callable itself, and a maker of new functions that call it as programs do."""
    names = [f"a{at}" for at in range(count)]
    if record["static"]:
        owner = getattr(builtins, record["class_name"], None) or importlib.import_module(record["class_name"])
        target, call = getattr(owner, record["method_name"]), f"target({', '.join(names)})"
    else:
        target, call = lambda this, *rest: getattr(this, record["method_name"])(*rest), f"a0.{record['method_name']}({', '.join(names[1:])})"

    def new_caller():
        namespace = {"target": target}
        exec(f"def call({', '.join(names)}): return {call}", namespace)
        return namespace["call"]

    return target, new_caller


def shapes(record):
    """Choices of a pool for each argument, for which the call works."""
    kinds = [record["class_name"]] * (not record["static"]) + record["args"]
    found = {}
    for _ in range(150):
        spelt = kinds[:-1] + ["object"] * random.randint(1, 3) if kinds[-1:] == ["object[]"] else kinds
        shape = [random.choice(pools(kind)) for kind in spelt]
        if len(found) < 4 and "Error" not in shown(callers(record, len(shape))[0], [pool[0] for pool in shape]):
            found[tuple(map(id, shape))] = shape
    return found.values()


for record in [each for manifest in _intrinsics.built_in() for each in manifest.records() if each["codegen_func"]]:
    assert (chosen := shapes(record)), record["name"]
    for shape in chosen:
        reference, new_caller = callers(record, len(shape))
        sample = [pool[0] for pool in shape]
        calls = [[*sample[:at], value, *sample[at + 1 :]] for at, pool in enumerate(shape) for value in pool]
        calls += [list(map(random.choice, shape)) for _ in range(8)]
        expected = [shown(reference, args) for args in calls]
        for architecture in [None, "amd64", "arm64"]:
            call = None
            for args, answer in zip(calls, expected):
                # After an exit the caller would be compiled again without the emitter, so a new one is made.
                if call is None or wrong_guesses() != exits:
                    call, copies = new_caller(), [list(map(copy.copy, sample)) for _ in range(4)]
                    sys._jit._emit_for(architecture)
                    [*map(call, *zip(*copies))]
                    assert sys._jit._emit_for(None) > 0 or architecture is None, (record["name"], architecture)
                exits = wrong_guesses()
                assert shown(call, args) == answer, (record["name"], architecture, args, answer)
