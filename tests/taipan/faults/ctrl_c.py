"""A signal's exception ends each of these. Left alone, each would run for ever or for many seconds."""

import collections
import functools
import math
import operator
import os
import re
import signal
import sys
import warnings
from itertools import *

ENDLESS = """
while True: pass
for _ in count(): pass
[0 for _ in repeat(1) if not _]
sum(range(10**15))
max(count())
-1 in count()
1.5 in range(10**15)
collections.deque(count(), 0)
collections.Counter(repeat(1))
dict.fromkeys(repeat(1))
{1}.isdisjoint(repeat(2))
{1}.intersection(repeat(2))
next(filter(None, repeat(0)))
next(dropwhile(bool, repeat(1)))
next(islice(count(), 10**15, None))
next(chain.from_iterable(repeat(())))
list(groupby(repeat(1)))
functools.reduce(operator.add, count())
math.fsum(repeat(1.0))
re.match("(a*)*b", "a" * 60)
forked(60) == forked(60)
sorted([(0,) * 10**5, (0,) * 10**5] * 150_000)
7 ** 10**9
pow(3, 1 << 10**6, (1 << 10**5) + 7)
str(1 << 10**8)
math.factorial(10**8)
math.comb(10**8, 10**7)
math.lcm(int.from_bytes(os.urandom(10**7)), int.from_bytes(os.urandom(10**7)))
"""
CPU_SECONDS = 2


def forked(depth):
    return functools.reduce(lambda inner, _: [inner, inner], range(depth), 0)


def is_interrupted(statement):
    code = compile(statement, "endless", "exec")
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    # Nothing handles this one, so it kills a child that does not stop.
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.01)
        exec(code)
    finally:
        os._exit(not isinstance(sys.exception(), KeyboardInterrupt))


sys.set_int_max_str_digits(0)
for statement in ENDLESS.strip().splitlines():
    assert is_interrupted(statement), statement

# A handler that returns leaves the result as it would have been, even in a child that it forks.
parent, ticks = os.getpid(), []
signal.signal(signal.SIGALRM, lambda *_: ticks.append(os.fork()))
warnings.simplefilter("ignore")
signal.setitimer(signal.ITIMER_REAL, 0.002)
is_right = 7**5_000_000 % 1009 == pow(7, 5_000_000, 1009)
while not ticks:
    pass
if os.getpid() != parent:
    os._exit(not is_right)
assert is_right and os.waitpid(*ticks, 0)[1] == 0
