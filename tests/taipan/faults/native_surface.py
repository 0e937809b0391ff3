"""Calls native functions and methods with hostile arguments. Any exception will do, but the process must survive.

    taipan native_surface.py [CALLS [SEED]]

CALLS is for each function. Set VERBOSE to see each call before it is made.
"""

# Not under stress: leaks, since it leaves objects in the caches of native modules.

import array
import collections
import datetime
import decimal
import functools
import importlib
import io
import itertools
import os
import random
import re
import resource
import struct
import sys
import types
import warnings
import weakref

MODULES = """
builtins _abc array _ast binascii _bisect _blake2 _bz2 cmath _codecs _collections _contextvars _csv _datetime
_decimal _elementtree _functools _heapq itertools _json _lzma marshal math _md5 _opcode _operator _pickle pyexpat
_random _sha3 _sre _statistics _string _struct _symtable _tokenize _types _typing unicodedata _weakref _zoneinfo
zlib _zstd
""".split()
# These act on the system, or on this script.
LEFT_OUT = {"breakpoint", "help", "input", "open", "print", "exit", "quit", "license", "credits", "copyright"}
LEFT_OUT |= {"__import__", "__loader__", "register", "register_error", "setcontext"}
# With a huge number these are only slow.
SLOW = re.compile(r"pow|factorial|comb|perm$|round|prec|Context|context|product|quantize|to_integral|__index__|__int__")

victims = []


def meddle():
    """Empties every container that the call under way may be in the middle of."""
    for victim in victims:
        try:
            victim.clear()
        except (AttributeError, BufferError, TypeError):
            pass


def meddling(result):
    def method(*args, **kwargs):
        meddle()
        return result

    return method


class Meddler:
    __eq__ = __lt__ = __gt__ = __bool__ = meddling(True)
    __hash__ = __index__ = __len__ = __call__ = __add__ = __radd__ = __mul__ = meddling(1)
    __float__ = meddling(1.0)
    __repr__ = __format__ = meddling("meddler")
    __buffer__ = meddling(memoryview(b"abcd"))
    __del__ = meddling(None)
    read = readline = meddling(b"")
    write = meddling(1)

    def __iter__(self):
        yield 1
        meddle()
        yield Meddler()


class Liar:
    def __len__(self):
        return 2**40

    def __iter__(self):
        return iter([(1, 2), "ab"])

    def __getattr__(self, name):
        return meddling(self)


def subclass_of(base, *args):
    return type("Derived", (base,), {"__eq__": meddling(False), "__hash__": meddling(1)})(*args)


def released_view():
    with memoryview(b"abc") as view:
        return view


def cyclic():
    items = [1]
    items.append(items)
    return items


def generator():
    yield 1
    meddle()
    yield 2


HUGE = [2**31, 2**32, 2**62 - 1, 2**62, 2**63 - 1, 2**63, 2**64, 10**30, 1e308]
SMALL = [0, 1, -1, 2, 3, 7, 255, 256, -(2**31), -(2**62), -(2**63), -(2**63) - 1, True, None, ..., NotImplemented]
SMALL += [0.0, -0.0, 1.5, float("nan"), float("inf"), 5e-324, 1j, b"", b"a", b"abcd\xff\0\0\0"]
SMALL += ["", "a", "a b,c", "é€😀", "\ud800", "\0", "%s{0}", "utf-8", "strict", "<2i"]
SMALL += [(), (1,), ("a", 2, 3.0), ((), ()), frozenset("ab"), range(5), slice(None), slice(5, -9, -2)]
SMALL += [slice(2**63, None, -(2**63)), int, str, list, len, ValueError, list[int], int | str]
MAKERS = [
    object,
    Meddler,
    Meddler,
    Liar,
    cyclic,
    generator,
    released_view,
    lambda: [3, 1, 2],
    lambda: [Meddler() for _ in range(9)],
    lambda: [("a", 1), ["b", Meddler()]],
    lambda: {"a": 1, "b": Meddler()},
    lambda: {Meddler(): 1, 1: 2},
    lambda: {1, "a", Meddler()},
    lambda: bytearray(b"abc def\n" * 4),
    lambda: memoryview(bytearray(16)),
    lambda: memoryview(bytes(24)).cast("i", (2, 3)),
    lambda: memoryview(b"abcdef")[::-2],
    lambda: array.array("i", [1, 2, 3]),
    lambda: array.array("w", "abc"),
    lambda: collections.deque([1, Meddler(), 3], 5),
    lambda: collections.OrderedDict(a=1, b=Meddler()),
    lambda: collections.defaultdict(Meddler(), a=1),
    lambda: iter([1, 2, 3]),
    lambda: {"a": 1}.items(),
    lambda: io.BytesIO(b"ab\ncd"),
    lambda: io.StringIO("ab\ncd"),
    lambda: io.TextIOWrapper(io.BufferedRandom(io.BytesIO(b"ab\ncd")), "utf-8"),
    lambda: io.BufferedRandom(io.BytesIO(b"ab\ncd")),
    lambda: re.compile(r"(a)|(?P<name>b*)"),
    lambda: re.match(r"(a)|(?P<name>b*)", "abc"),
    lambda: struct.Struct("<i2s"),
    lambda: datetime.datetime.max.replace(tzinfo=datetime.UTC),
    lambda: datetime.date.min,
    lambda: datetime.timedelta.max,
    lambda: decimal.Decimal("-1.25"),
    lambda: functools.partial(Meddler(), 1),
    lambda: types.MappingProxyType({"a": 1}),
    lambda: types.CellType(),
    lambda: weakref.ref(Liar()),
    lambda: lambda *args: meddle(),
    lambda: (lambda a: a).__code__,
    lambda: type("Plain", (), {}),
    lambda: ExceptionGroup("", [KeyError(1)]),
    lambda: UnicodeEncodeError("ascii", "é", 5, -3, ""),
    lambda: subclass_of(int, 3),
    lambda: subclass_of(float, 3),
    lambda: subclass_of(str, "abc"),
    lambda: subclass_of(bytes, b"abc"),
    lambda: subclass_of(tuple, (1, 2)),
    lambda: subclass_of(list, (1, 2)),
    lambda: subclass_of(dict, {1: 2}),
]
MAKERS += [lambda value=value: value for value in SMALL]
HUGE_MAKERS = [lambda value=value: value for value in HUGE]


def is_endless(value):
    return isinstance(value, (itertools.count, itertools.cycle, itertools.repeat))


def attempt(name, function, *receiver):
    makers = MAKERS if SLOW.search(name) else MAKERS + HUGE_MAKERS * 2
    arguments = [*receiver, *(chance.choice(makers)() for _ in range(chance.choice([0, 1, 1, 1, 2, 2, 3, 4])))]
    if "VERBOSE" in os.environ:
        shown = [ascii(it) if type(it) in (int, float, str, bytes, slice) else type(it).__name__ for it in arguments]
        print(name, shown, flush=True)
    victims[:] = arguments
    try:
        result = function(*arguments)
        if isinstance(result, collections.abc.Iterator):
            list(itertools.islice(result, 3))
        return result
    except (Exception, GeneratorExit):
        return None
    finally:
        victims.clear()


def sweep_class(cls):
    """Instances are those that the constructor accepts, blank ones, and those among the arguments."""
    makers = [make for make in MAKERS if isinstance(make(), cls)]
    made = [it for _ in range(calls * 4) if isinstance(it := attempt(cls.__name__, cls), cls) and not is_endless(it)]
    makers = makers or [lambda it=it: it for it in made]
    makers.append(lambda: attempt("__new__", lambda *_: cls.__new__(cls)))
    for name, member in sorted(vars(cls).items()):
        if name in LEFT_OUT:
            continue
        for _ in range(calls):
            receiver, title = chance.choice(makers)(), f"{cls.__name__}.{name}"
            if hasattr(member, "__set__"):
                attempt(title, lambda it, *values: member.__set__(it, *values[:1]), receiver)  # noqa: B023
                attempt(title, lambda it, *_: member.__get__(it), receiver)  # noqa: B023
            elif isinstance(member, (types.MethodDescriptorType, types.WrapperDescriptorType)):
                attempt(title, member, receiver)
            elif callable(bound := getattr(cls, name, None)):
                attempt(title, bound)


calls = int(sys.argv[1]) if len(sys.argv) > 1 else 2
chance = random.Random(sys.argv[2] if len(sys.argv) > 2 else "surface")
resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
warnings.simplefilter("ignore")
sys.unraisablehook = lambda unraisable: None
members = {type(make()): None for make in MAKERS}
for module in map(importlib.import_module, MODULES):
    members |= {it: None for name, it in sorted(vars(module).items()) if callable(it) and name not in LEFT_OUT}
swept = 0
for member in members:
    if not isinstance(member, type):
        for _ in range(calls * 3):
            attempt(getattr(member, "__name__", ""), member)
    elif member not in (Meddler, Liar) and not issubclass(member, sys.modules["_ast"].AST):
        sweep_class(member)
    swept += 1
assert swept > 500, swept
