"""Each unsafe flag stops an optimisation that happens without it. The library counts its calls, to give that away."""
import ctypes
import sys

from _library import build, load, message, record, restart_eagerly
from taipan.intrinsics import Pointer

restart_eagerly()
build("""
static int64_t calls;
int64_t counted(int64_t x) { calls++; return x; }
int64_t take_count(void) { int64_t count = calls; calls = 0; return count; }
int64_t neighbour(int64_t x) { return x; }
int64_t call_if(int64_t condition, void (*back)(void)) { if (condition) back(); return 0; }
void PyErr_SetString(void *, const char *);
extern void *PyExc_KeyError;
int64_t fail_if(int64_t condition) { if (condition) PyErr_SetString(PyExc_KeyError, "from C"); return 0; }
""")
ROUNDS = 1000
PINNED = "no_dce, no_hoist, no_cse"


def calls_made(body, counted="", neighbour=""):
    """How many times `counted` is called in each round of a compiled loop."""
    c = load([
        record("counted", "i64", ["i64"], f"safe_intrinsic: true, set_flags: [{counted}]"),
        record("neighbour", "i64", ["i64"], f"safe_intrinsic: true, set_flags: [{neighbour}], writes: []"),
        record("take_count", "i64", []),
    ])
    namespace = dict(vars(c))
    exec(f"def run(n, same):\n total = 0\n for i in range(n): {body}\n return total", namespace)
    for _ in range(8):
        c.take_count()
        namespace["run"](ROUNDS, 5)
    return round(c.take_count() / ROUNDS)


UNUSED, INVARIANT, TWICE = "counted(i)", "total += counted(same)", "total += counted(i) + counted(i)"
assert [calls_made(body) for body in (UNUSED, INVARIANT, TWICE)] == [0, 0, 1]
assert [calls_made(body, "no_dce") for body in (UNUSED, INVARIANT, TWICE)] == [1, 0, 1]
assert [calls_made(body, "no_hoist") for body in (UNUSED, INVARIANT, TWICE)] == [0, 1, 1]
assert [calls_made(body, "no_cse") for body in (UNUSED, TWICE)] == [0, 2]
assert [calls_made(body, "can_throw") for body in (UNUSED, INVARIANT)] == [1, 1]

# These four also hold back the code around the call.
BESIDE, ACROSS = "total += counted(same) + neighbour(i)", "total += counted(i) + neighbour(i) + counted(i)"
assert [calls_made(body, neighbour=PINNED) for body in (BESIDE, ACROSS)] == [0, 1]
for flag in ["barrier", "compiler_barrier", "heap_inv", "require_state", "runtime_call"]:
    assert [calls_made(body, neighbour=f"{PINNED}, {flag}") for body in (BESIDE, ACROSS)] == [1, 2], flag

# With `runtime_call`, Python code that C calls sees the compiled frame, and may change what it assumed.
c = load([
    record("call_if", "i64", ["u1", "void*"], "safe_intrinsic: true, set_flags: [runtime_call]"),
    record("fail_if", "i64", ["u1"], "safe_intrinsic: true, set_flags: [can_throw]"),
    record("fail_by_default", "i64", ["u1"], "impl: fail_if"),
])
STEP, seen = 1, []


@ctypes.CFUNCTYPE(None)
def interfere():
    global STEP
    STEP = 100
    seen.append(sys._getframe(1).f_locals["i"])


def add_steps(when, back):
    total = 0
    for i in range(10):
        c.call_if(i == when, back)
        total += STEP
    return total


back = Pointer(ctypes.cast(interfere, ctypes.c_void_p).value)
assert [add_steps(when, back) for when in [-1] * 8 + [7]] == [10] * 8 + [307] and seen == [7]

for function in [c.fail_if, c.fail_by_default]:
    namespace = {"function": function}
    exec("def run(when):\n for i in range(10): function(i == when)", namespace)
    assert [namespace["run"](-1) for _ in range(8)] == [None] * 8
    assert message(KeyError, namespace["run"], 7) == "'from C'"
