"""Data nested a million deep can be freed and collected, and whatever would recurse through it raises instead.

    taipan nested_data.py [DEPTH]
"""

import collections
import copy
import functools
import gc
import itertools
import json
import marshal
import pickle
import sys
import threading
import types
import weakref


class Node:
    def __init__(self, inner):
        self.inner = inner


class Mortal(Node):
    def __del__(self):
        pass


def suspended(inner):
    yield inner


def chained(inner):
    error = KeyError()
    error.__context__ = inner if isinstance(inner, KeyError) else None
    return error


def nest(wrap, depth):
    nested = iter(())
    for _ in range(depth):
        nested = wrap(nested)
    return nested


def is_refused(operation, *arguments):
    try:
        operation(*arguments)
    except RecursionError:
        return True
    except ValueError as error:
        return "too deeply nested" in str(error) or "recursion limit" in str(error)
    return False


DATA = [lambda it: [it], lambda it: (it,), lambda it: {"key": it}]
OTHERS = [
    Node, Mortal, suspended, chained, slice, types.CellType, ValueError, staticmethod, property, enumerate, zip,
    itertools.chain, itertools.cycle, lambda it: frozenset([Node(it)]), lambda it: collections.deque([it]),
    lambda it: collections.OrderedDict(key=it), lambda it: types.SimpleNamespace(key=it), lambda it: lambda: it,
    lambda it: functools.partial(len, it), lambda it: types.MethodType(len, it), lambda it: map(str, it),
    lambda it: list[it], lambda it: weakref.ref(len, Node(it).__init__),
]


def check_data(wrap, depth):
    nested, twin = nest(wrap, depth), nest(wrap, depth)
    for operation in repr, pickle.dumps, json.dumps, marshal.dumps, copy.deepcopy, twin.__eq__:
        assert is_refused(operation, nested), (type(nested), operation)
    cycle = [twin]
    cycle.append(cycle)
    del cycle, twin, operation
    gc.collect()


def check_other(wrap, depth):
    nested = nest(wrap, depth)
    for operation in repr, hash, next:
        try:
            operation(nested)
        except (RecursionError, TypeError, StopIteration):
            pass


def check_all(depth):
    for wrap in DATA:
        check_data(wrap, depth)
    for wrap in OTHERS:
        check_other(wrap, depth)
    check_other(DATA[1], depth)
    assert is_refused(json.loads, "[" * depth) and is_refused(json.loads, '{"a":' * depth)
    assert is_refused(marshal.loads, b")\x01" * depth)


if sys.argv[1:]:
    check_all(int(sys.argv[1]))
else:
    check_data(DATA[0], 1_000_000)
    # With a small stack, less depth makes as good a test.
    threading.stack_size(256 << 10)
    thread = threading.Thread(target=check_all, args=[20_000])
    thread.start()
    thread.join()
