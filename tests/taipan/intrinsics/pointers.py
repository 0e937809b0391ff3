"""Text, opaque pointers and buffers."""
import ctypes
import random
import threading
from array import array

from _library import build, compiled_call, load, message, outcome, record
from taipan.intrinsics import Pointer

build("""
#include <string.h>
#include <unistd.h>
double total(const double *items, size_t count) { double sum = 0; while (count) sum += items[--count]; return sum; }
void fill(uint8_t *bytes, size_t count, uint8_t with) { memset(bytes, with, count); }
void *start(void *pointer) { return pointer; }
int64_t length(const char *text) { return text ? strlen(text) : -1; }
const char *tail(const char *text, int skip) { return skip < 0 ? NULL : text + skip; }
void call_with(uint8_t *bytes, void (*back)(void)) { back(); bytes[0] = 1; }
void await_change(volatile uint8_t *flags) { flags[0] = 1; while (!flags[1]) usleep(100); }
""")

random.seed(2)
for flags in ["", "safe_intrinsic: true"]:
    c = load([
        record("total", "f64", ["const f64[]"], flags),
        record("fill", "void", ["u8[]", "u8"], flags),
        record("start", "void*", ["const u8*?"], flags),
        record("same", "void*", ["void*"], "impl: start, " + flags),
        record("length", "i64", ["str?"], flags),
        record("tail", "str", ["str", "i32"], flags),
        record("call_with", "void", ["u8*", "void*"]),
        record("await_change", "void", ["u8*"], "release_gil: true"),
    ])
    for size in [0, 1, 2, 50]:
        items = array("d", (random.randint(-99, 99) for _ in range(size)))
        for buffer in [items, memoryview(items), (ctypes.c_double * size)(*items), memoryview(items.tobytes()).cast("d")]:
            assert c.total(buffer) == compiled_call(c.total, [buffer])(buffer) == sum(items)
    misaligned = memoryview(bytearray(17))[1:].cast("d")
    swapped = (ctypes.c_double.__ctype_be__ * 2)()
    for wrong in [array("f", [1]), array("q", [1]), bytes(8), [1.0], None, 0, memoryview(items)[::2], misaligned, swapped]:
        assert outcome(compiled_call(c.total, [items]), wrong) is TypeError, wrong

    for target in [bytearray(3), array("B", bytes(3))]:
        assert compiled_call(c.fill, [target, 1])(target, 9) is None and list(target) == [9, 9, 9]
        target.append(0)
    for frozen in [b"abc", memoryview(bytearray(3)).toreadonly()]:
        assert "read-only" in message(TypeError, compiled_call(c.fill, [bytearray(1), 1]), frozen, 1)

    def refill(target):
        seen = 0
        for step in range(200):
            seen += target[0]
            c.fill(target, step)
        return seen

    assert [refill(bytearray(1)) for _ in range(20)] == [sum(range(199))] * 20

    for buffer in [b"abc", bytearray(b"abc"), array("B", b"abc")]:
        pointer = compiled_call(c.start, [buffer])(buffer)
        assert pointer == c.start(buffer) == compiled_call(c.same, [pointer])(pointer) == Pointer(pointer.address)
        assert ctypes.string_at(pointer.address, 3) == b"abc" and len({pointer, c.same(pointer)}) == 1
    assert pointer.address == buffer.buffer_info()[0]
    assert compiled_call(c.start, [None])(None) is None
    assert [outcome(compiled_call(c.same, [pointer]), wrong) for wrong in [None, 4096, b"a"]] == [TypeError] * 3
    assert (outcome(Pointer, 0), outcome(Pointer, -1), outcome(Pointer, 1.0)) == (ValueError, OverflowError, TypeError)

    lengths = [outcome(compiled_call(c.length, ["a"]), each) for each in ["", "abc", "é€😀", None, "a\0", "\ud800", b"a"]]
    assert lengths == [0, 3, 9, -1, ValueError, UnicodeEncodeError, TypeError]
    assert sum(c.length("é" * step + str(step)) for step in range(3000)) == sum(2 * step + len(str(step)) for step in range(3000))
    assert [outcome(compiled_call(c.tail, ["a", 0]), "aéb", skip) for skip in [1, 4, -1, 2]] == ["éb", "", None, UnicodeDecodeError]

# Python code that C calls cannot move a buffer that C is using.
target, refusals = bytearray(1), []
grow = ctypes.CFUNCTYPE(None)(lambda: refusals.append(outcome(target.extend, bytes(1000))))
compiled_call(c.call_with, [target, Pointer(ctypes.cast(grow, ctypes.c_void_p).value)])
assert set(refusals) == {BufferError} and target == b"\1"

flags = bytearray(2)
waiter = threading.Thread(target=c.await_change, args=[flags])
waiter.start()
while not flags[0]:
    waiter.join(0.001)
flags[1] = 1
waiter.join()
