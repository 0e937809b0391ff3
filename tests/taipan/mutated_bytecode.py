"""Whatever its bytes are, code either runs or raises."""

import dis
import random
import sys
import warnings

# A corrupt backward jump could loop for ever, and these would import or print whatever they find.
AVOIDED = {dis.opmap[name] for name in ("JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT", "CALL_INTRINSIC_1")}
OPCODES = [number for number in dis.opmap.values() if number < 129 and number not in AVOIDED]


def plain(a, b=2, *rest, key=None):
    first, *others = items = [a, b, *rest]
    pairs = {key: f"{first!r:>4}", **{"b": b}}
    del key
    return (lambda: first)(), items[1:], others or pairs, a < b <= 3


def generator(a):
    match (yield a):
        case [x, int(y)] if x is not y:
            yield x.real + y
    return sorted({a}, reverse=True)


def drive(function):
    result = function(1)
    if hasattr(result, "send"):
        next(result)
        result.send([1, 2])


sys.unraisablehook = lambda unraisable: None
warnings.simplefilter("ignore")
rng = random.Random(3)
outcomes = set()
for _ in range(int(sys.argv[1]) if sys.argv[1:] else 3000):
    original = rng.choice([plain, generator])
    code = bytearray(original.__code__.co_code)
    for _ in range(rng.randint(1, 2)):
        at = rng.choice(list(dis.get_instructions(original))).offset
        code[at : at + 2] = rng.choice([code[at], rng.choice(OPCODES)]), rng.choice([code[at + 1], rng.randrange(6)])
    try:
        mutant = original.__code__.replace(co_code=bytes(code), co_exceptiontable=b"")
        drive(type(original)(mutant, globals(), argdefs=original.__defaults__, kwdefaults=original.__kwdefaults__))
        outcomes.add(None)
    except Exception as error:
        outcomes.add(type(error))
assert {None, SystemError, TypeError} <= outcomes
