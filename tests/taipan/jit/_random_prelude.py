"""What the random programs are run among."""
import math, sys
from _weakref import ref
from array import array
log = []
counter = 0
class Point:
    scale = 3
    def __init__(self, x, y=2): self.x = x; self.y = y
    def total(self, extra=0): return self.x + self.y + extra
    def __add__(self, other):
        if not isinstance(other, Point): return NotImplemented
        return Point(self.x + other.x, self.y + other.y)
    def __eq__(self, other): return self.x == other.x if isinstance(other, Point) else NotImplemented
    def __getitem__(self, index): return (self.x, self.y)[index]
    def __repr__(self): return f'P({self.x}, {self.y})'
    @classmethod
    def make(cls, x): return cls(x, cls.scale)
    @property
    def double(self): return self.x * 2
class Flipped(Point):
    def __init__(self, x, y=5): self.y = y; self.x = x
    def total(self, extra=0): return super().total(extra) - 1
class Slotted:
    __slots__ = ('x', 'y')
    def __init__(self, x, y=1): self.x, self.y = x, y
    def total(self, extra=0): return self.x - extra
    def __repr__(self): return f'S({self.x}, {self.y})'
class Mortal:
    def __init__(self, name): self.name = name
    def __del__(self): log.append(('died', self.name))
    def __repr__(self): return 'M'
def pick(flag, a, b=7):
    if flag: return a
    return b
def relay(*args, **kwargs): return pick(*args, **kwargs)
def pair(a, b): return b, a
def bump(n):
    global counter
    counter += 1
    return n + counter % 3
def fragile(n):
    if n == 5: raise KeyError(n)
    return n
def peek(name): return sys._getframe(1).f_locals.get(name)
def count_to(n):
    for i in range(n): yield i * 1.5 if i == 3 else i
def chain(n):
    total = yield from count_to(n)
    try: yield total or 0
    finally: log.append('closed')
def echo(n):
    while True: n = (yield n) or n + 1
class Pause:
    def __await__(self): return (yield 1)
async def leaf(n): return fragile(n) + 1
async def branch(n, pauses):
    if pauses: n += await Pause()
    try: return await leaf(n) + await leaf(1)
    except KeyError: return -1
async def ticks(n):
    for i in range(2): yield await leaf(n) + i
async def gather(n): return sum([tick async for tick in ticks(n)])
def drive(coroutine):
    try:
        coroutine.send(None)
        coroutine.send(2)
    except StopIteration as stop: return stop.value
class Guard:
    def __init__(self, swallows): self.swallows = swallows
    def __enter__(self): return 4
    def __exit__(self, kind, error, traceback):
        log.append((kind, traceback and traceback.tb_lineno))
        return self.swallows
class Lazy:
    y = 6
    def __getattr__(self, name): return 8
    def total(self, extra=0): return extra
    def __repr__(self): return 'L'
class Meddler:
    """Changes a container whenever it is compared, hashed or freed."""
    def __init__(self, items): self.items = items
    def meddle(self): self.items[0] = 9
    def __eq__(self, other): return self.meddle() or other == 2
    def __hash__(self): return self.meddle() or 2
    __del__ = meddle
class Resizer(Meddler):
    """Changes the container's size instead. How often a dict compares a key is its own affair, so that counts once."""
    was_compared = False
    def meddle(self):
        if isinstance(self.items, dict): self.items.pop('c') if 'c' in self.items else self.items.update(c=0)
        else: self.items.pop() if len(self.items) > 2 else self.items.extend([2] * 9)
    def __hash__(self):
        self.meddle()
        return hash('a')
    def __eq__(self, other):
        if not self.was_compared: self.meddle()
        self.was_compared = True
        return other == 2
    __del__ = meddle
def watch(target): return ref(target, lambda reference: log.append('gone'))
def poke(name, value): sys._getframe(1).f_locals[name] = value
def resume(generator, n):
    next(generator)
    try: return generator.throw(ValueError(n))
    except ValueError as error: return error.args[0]
def culprit(n):
    try: return fragile(n)
    except KeyError as error: return error.__traceback__.tb_next.tb_frame.f_locals['n'] + 1
def kind(subject):
    match subject:
        case 0 | 1: return 1
        case float(x) if x > 1: return 2
        case (first, Point(x=x)): return x
        case Point(y=2): return 3
    return 4
def descend(depth, n): return descend(depth - 1, n + 1) * 2 if depth else n
def other_pair(a, b): return a, b
class Steps:
    def __init__(self, n): self.n = n
    def __iter__(self): return self
    def __next__(self):
        if self.n <= 0: raise StopIteration
        self.n -= 1
        return self.n
class Through:
    def __init__(self, items): self.items = items
    def __iter__(self):
        self.rest = iter(self.items)
        return self
    def __next__(self):
        _last_words = Mortal('next')
        return fragile(next(self.rest))
    def __getitem__(self, key):
        _last_words = Mortal(key)
        return self.items[key]
def lookup(table, key):
    try: return table[key]
    except LookupError: return -1
class Made(Slotted):
    __slots__ = ()
    def __new__(cls, x):
        if x == 5: return Flipped(x)
        self = super().__new__(cls)
        self.y = x
        return self
    def __init__(self, x): self.x = fragile(x + 1)
def adder(n):
    def add(m, *, times=1):
        nonlocal n
        n += m * times
        return n
    return add
def gathered(*args, **kwargs): return len(args) + sum(kwargs.values()) + args[-1]
def where(): return sys._getframe(1).f_lineno
def other_total(self, extra=0): return self.x * 2 - extra
def other_pick(flag, a, b=7): return b if flag else a
ORIGINALS = Point.total, pick
PAIR_CODE = pair.__code__
def reset():
    global counter, limit, pick
    log.clear()
    counter, limit, Point.scale = 0, 10, 3
    if (Point.total, pick) != ORIGINALS: Point.total, pick = ORIGINALS
    if pick.__defaults__ != (7,): pick.__defaults__ = (7,)
    if other_pick.__defaults__ != (7,): other_pick.__defaults__ = (7,)
    if pair.__code__ is not PAIR_CODE: pair.__code__ = PAIR_CODE
    if 'x' in vars(Flipped): del Flipped.x
    if '__getattr__' in vars(Point): del Point.__getattr__
    globals().pop('abs', None)
reset()
