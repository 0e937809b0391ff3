"""A call takes the first overload that fits exactly, else the first that fits at all, whether or not it is compiled."""
import random
from array import array

from _library import build, compiled_call, load, message, outcome, record
from taipan.intrinsics import Pointer

build("".join(f"int number{at}(void) {{ return {at}; }}\n" for at in range(10)))


def overloaded(signatures):
    more = "impl: number{}, method_name: pick, safe_intrinsic: true"
    return load([record(f"r{at}", "i32", args, more.format(at)) for at, args in enumerate(signatures)]).pick


pick = overloaded([["f32"], ["f64"], ["i8"], ["i64"], ["str"], ["u8*"], ["const u8*"], ["const f64*"], ["u1"], []])
cases = [(1.5, 1), (1, 2), (128, 3), (2**63, OverflowError), ("a", 4), (bytearray(1), 5), (b"a", 6), (array("d"), 7), (True, 8)]
assert [outcome(pick, value) for value, _ in cases] == [expected for _, expected in cases] and pick() == 9
assert message(TypeError, pick, None, 1).startswith("no overload of pick() takes (NoneType, int). It has (f64) -> i32; ")
assert overloaded([["str"], ["f64"]])(1) == 1

random.seed(3)
TYPES = ["i8", "u32", "i64", "u64", "u1", "f32", "f64", "str", "str?", "void*", "u8*", "const u8[]?", "const f64*"]
VALUES = [0, 1, -1, 300, 2**40, 2**63, 2**70, 0.5, 1e300, True, None, "a", "\0", Pointer(8), b"a", bytearray(1), array("d", [1])]
for _ in range(30):
    count = random.randint(1, 2)
    pick = overloaded(list(map(list, dict.fromkeys(tuple(random.choices(TYPES, k=count)) for _ in range(8)))))
    calls = [random.choices(VALUES, k=count) for _ in range(40)]
    expected = [outcome(pick.__call__, *args) for args in calls]
    for sample in [args for args, result in zip(calls, expected) if isinstance(result, int)][:6]:
        call = compiled_call(pick, sample)
        assert call(*sample) == pick.__call__(*sample) and [outcome(call, *args) for args in calls] == expected, pick.__doc__
