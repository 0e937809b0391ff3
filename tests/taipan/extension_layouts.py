"""C reads objects at CPython's offsets, and finds only pointers there."""

import subprocess
import sys

SOURCE = r"""
typedef struct { unsigned refcount, flags; char *type; } Object;
typedef struct { Object head; long len, hash; Object *items[]; } Tuple;
typedef struct { Object head; long len; Object **items; } List;
typedef struct { Object head; double value; } Float;
typedef struct { Object head; unsigned long tag; unsigned digits[]; } Int;
typedef struct { const char *name; Object *(*function)(Object *, Object *); int flags; const char *doc; } Method;
typedef struct { Object head; void *rest[3]; const char *name, *doc; long size; Method *methods; void *end[4]; } Module;
extern Object *PyFloat_FromDouble(double), *PyModuleDef_Init(Module *);

static int has_flag(Object *object, int bit) { return *(unsigned long *)(object->type + 168) >> bit & 1; }

static double sum(Object *object) {
    double total = 0;
    if (has_flag(object, 24)) {
        Int *number = (Int *)object;
        for (long at = number->tag >> 3; at--;) total = total * (1 << 30) + number->digits[at];
        return total * (1 - (int)(number->tag & 3));
    }
    if (!has_flag(object, 25) && !has_flag(object, 26)) return ((Float *)object)->value;
    Object **items = has_flag(object, 25) ? ((List *)object)->items : ((Tuple *)object)->items;
    for (long at = 0; at < ((List *)object)->len; at++) total += sum(items[at]);
    return total;
}

static Object *total(Object *module, Object *object) { return PyFloat_FromDouble(sum(object)); }
static Method methods[] = {{"total", total, 8, 0}, {0}};
static Module module = {.name = "layouts", .methods = methods};
Object *PyInit_layouts(void) { return PyModuleDef_Init(&module); }
"""

subprocess.run(["cc", "-shared", "-fPIC", "-o", "layouts.so", "-xc", "-"], input=SOURCE, text=True, check=True)
sys.path.insert(0, ".")
from layouts import total

items = [1, -2.5, (3, [4.0, True]), 0]
assert total(items) == 6.5
items.append((10, 0.25))
items[0] = -1
assert total(items) == 14.75
assert items == [-1, -2.5, (3, [4.0, True]), 0, (10, 0.25)] and items[0] + 1 == 0
big = 2**70
assert total((big, -(2**40))) == 2.0**70 - 2.0**40 and big + 1 == 2**70 + 1
try:
    total()
except TypeError as error:
    assert str(error) == "layouts.total() takes exactly one argument (0 given)"
