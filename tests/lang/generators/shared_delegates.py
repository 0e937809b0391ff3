"""A chain of `yield from` follows its links as they are now, whoever has driven or ended one meanwhile."""

import random
import sys


def leaf(count):
    for number in range(count):
        try:
            yield number
        except KeyError:
            yield "caught"
    return "leaf"


def link(inner, name):
    result = yield from inner
    yield name, result
    yield from leaf(1)
    return name


class Opaque:
    """Hides a generator, so that nothing can resume it directly."""

    def __init__(self, inner):
        self.send, self.throw, self.close, self.inner = inner.send, inner.throw, inner.close, inner

    def __iter__(self):
        return self

    def __next__(self):
        return next(self.inner)


def history(seed, wrap):
    chooser, chain, events = random.Random(seed), [leaf(6)], []
    for name in range(4):
        chain.append(link(wrap(chain[-1]), name))
    for _ in range(40):
        target = chain[-1] if chooser.random() < 0.7 else chooser.choice(chain)
        action = chooser.choices([next, lambda it: it.throw(KeyError), lambda it: it.close()], [30, 2, 1])[0]
        try:
            events.append(action(target))
        except (StopIteration, KeyError) as error:
            events.append(repr(error))
        events.append([it.gi_suspended for it in chain])
    return events


for seed in range(150):
    assert history(seed, iter) == history(seed, Opaque), seed


def inspects():
    for _ in range(3):
        yield sys._getframe(2).f_code.co_name, repr(sys.exception()), outer.gi_running


def handles(inner):
    try:
        raise ValueError(1)
    except ValueError:
        yield from inner


outer = handles(link(inspects(), 0))
assert [next(outer) for _ in range(3)] == [("handles", "ValueError(1)", True)] * 3
assert sys.exception() is None
