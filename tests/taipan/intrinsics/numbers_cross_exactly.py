"""Every number reaches C and comes back as it was, or is refused, whether or not the caller is compiled."""
import inspect
import math
import random
import struct

from _library import build, compiled_call, load, message, outcome, record

INTS = {f"{sign}{bits}": f"{'u' * (sign == 'u')}int{bits}_t" for sign in "iu" for bits in (8, 16, 32, 64)}
C_TYPES = INTS | {"u1": "_Bool", "f32": "float", "f64": "double"}
random.seed(1)
SHAPES = [random.choices(list(C_TYPES), k=random.randint(0, 16)) for _ in range(12)] + [["f32"] * 16, ["i8"] * 16]


def weigher(number, shape):
    params = ", ".join(f"{C_TYPES[kind]} a{at}" for at, kind in enumerate(shape)) or "void"
    return f"double weigh{number}({params}) {{ return 0 {''.join(f'+ {at + 1}.0 * a{at}' for at in range(len(shape)))}; }}\n"


build(
    "".join(f"{c} same_{kind}({c} x) {{ return x; }}\n" for kind, c in C_TYPES.items())
    + "".join(f"{c} low_{kind}(int64_t x) {{ return x; }}\n" for kind, c in INTS.items())
    + "".join(weigher(*each) for each in enumerate(SHAPES))
    + "void nothing(void) {}"
)

for flags in ["", "safe_intrinsic: true", "release_gil: true"]:
    c = load(
        [record(f"same_{kind}", kind, [kind], flags) for kind in C_TYPES]
        + [record(f"low_{kind}", kind, ["i64"], flags) for kind in INTS]
        + [record(f"weigh{number}", "f64", shape, flags) for number, shape in enumerate(SHAPES)]
        + [record("nothing", "void", [], flags)]
    )
    for kind in INTS:
        count = 2 ** int(kind[1:])
        least = -count // 2 if kind[0] == "i" else 0
        same, low = getattr(c, f"same_{kind}"), compiled_call(getattr(c, f"low_{kind}"), [1])
        for call in [same, compiled_call(same, [1])]:
            for number in [0, 5, least, least + count - 1, *(least + random.randrange(count) for _ in range(10))]:
                assert call(number) == number, (kind, number)
        for wrong in [least - 1, least + count, 2**200, -(2**200)]:
            assert outcome(compiled_call(same, [1]), wrong) is OverflowError, (kind, wrong)
        for wrong in [1.0, "1", None, b"1"]:
            assert outcome(compiled_call(same, [1]), wrong) is TypeError, (kind, wrong)
        assert compiled_call(same, [True])(True) == 1
        for number in [-1, *(random.randint(-(2**61), 2**61) for _ in range(10))]:
            assert low(number) == (number - least) % count + least, (kind, number)

    for sample in [1, 1.5]:
        for number in [0.0, -0.0, 0.1, 1e-300, 5e-324, 3.4028235e38, math.inf, -math.inf, math.nan, 3, 2**60 + 1, True]:
            assert repr(compiled_call(c.same_f64, [sample])(number)) == repr(float(number))
            assert repr(compiled_call(c.same_f32, [sample])(number)) == repr(struct.unpack("f", struct.pack("f", number))[0])
    assert outcome(compiled_call(c.same_f32, [1.0]), 1e39) is outcome(c.same_f64, 10**400) is OverflowError
    assert outcome(c.same_f64, "1") is outcome(c.same_f64, 1j) is TypeError
    signalling = struct.unpack("d", struct.pack("Q", 0x7FF0_0000_0000_0001))[0]
    assert len({struct.pack("d", call(signalling)) for call in [c.same_f64, compiled_call(c.same_f64, [1e300])]}) == 1

    for sample in [True, 1]:
        truths = [outcome(compiled_call(c.same_u1, [sample]), each) for each in [True, False, 1, 0, 2, -1, None]]
        assert repr(truths) == repr([True, False, True, False, OverflowError, OverflowError, TypeError])

    for number, shape in enumerate(SHAPES):
        draw = {"i": lambda: random.randint(-128, 127), "u": lambda: random.randint(0, 1), "f": lambda: random.randint(-99, 99) / 4}
        args, weigh = [draw[kind[0]]() for kind in shape], getattr(c, f"weigh{number}")
        assert weigh(*args) == compiled_call(weigh, args)(*args) == sum(at * arg for at, arg in enumerate(args, 1)), shape
    assert c.nothing() is compiled_call(c.nothing, [])() is None


class Seven:
    def __index__(self):
        return 7


assert (c.same_u8(Seven()), c.same_f64(Seven())) == (7, 7.0)
assert message(OverflowError, c.same_u8, 256) == "same_u8() argument 1 (u8) must be from 0 to 255"
assert message(TypeError, c.same_u8, 1.0) == "same_u8() argument 1 (u8) must be int, not float"
assert message(TypeError, c.same_u8) == "same_u8() takes exactly 1 argument (0 given)"
assert "keyword" in message(TypeError, c.same_u8, arg1=1)
assert (str(inspect.signature(c.same_u8)), c.same_u8.__doc__, c.same_u8.__module__) == ("(arg1, /)", "same_u8(u8) -> u8", "test")
