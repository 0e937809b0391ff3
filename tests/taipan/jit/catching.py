"""A handler with effects is compiled, and its exception has a whole traceback whenever anything looks."""
import sys

from _warm import failure, warm

kept = []


def cached(table, key, compute):
    try:
        return table[key]
    except KeyError as error:
        value = compute(error)
    for _ in range(2):
        value += 1
    return value


def ignore(error):
    return len(error.args)


def keep(error):
    kept.append(error)
    return 0


def caught_in(error):
    entry = error.__traceback__
    while entry.tb_next and entry.tb_frame.f_code is not cached.__code__:
        entry = entry.tb_next
    return entry.tb_frame.f_code.co_name, entry.tb_lineno - cached.__code__.co_firstlineno, entry.tb_next


def inspect(error):
    assert sys.exception() is error and sys.exc_info()[2].tb_frame is sys._getframe(1)
    kept.append(caught_in(error))
    return 0


def again(error):
    raise


def outer(table, key, compute):
    return cached(table, key, compute) + 1


HERE = ("cached", 2, None)
for work in cached, outer:
    warm(lambda: (work({}, 1, ignore), work({1: 2}, 1, ignore), work({}, 1, lambda error: 1), work({}, 1, id)))
    assert work({}, 1, ignore) == 3 + (work is outer) and sys.exception() is None
    work({}, 1, keep)
    assert caught_in(kept.pop()) == HERE
    work({}, 1, inspect)
    assert kept.pop() == HERE
    assert caught_in(failure(work, {}, 1, lambda error: 1 // 0).__context__) == HERE
    assert failure(work, {}, 1, again).args == (1,)
    assert isinstance(failure(work, {}, [], ignore), TypeError) and sys.exception() is None
    try:
        raise OSError
    except OSError as enclosing:
        work({}, 1, ignore)
        work({}, 1, keep)
        assert sys.exception() is enclosing is kept.pop().__context__


def wrapped(table):
    try:
        table[0]
    except KeyError as error:
        result = (error,)
    return result


warm(lambda: wrapped({}))
assert wrapped({})[0].__traceback__.tb_frame.f_code is wrapped.__code__


def numbers(texts):
    for text in texts:
        try:
            number = int(text)
        except ValueError:
            try:
                number = float(text)
            except ValueError:
                continue
            if number > 5:
                yield sys.exception()
        yield number


warm(lambda: list(numbers(["1", "1.5", "x"])))
one, error, large = numbers(["1", "x", "7.5"])
assert (one, large) == (1, 7.5) and error.__traceback__.tb_frame.f_code is numbers.__code__

events = []


class Noisy:
    def __del__(self):
        events.append("died")


def miss(make):
    try:
        {}[make()]
    except KeyError:
        events.append("handling")
    events.append("after")


warm(lambda: (miss(object), events.clear()))
miss(Noisy)
assert events == ["handling", "died", "after"], events


def first_found(tables, key):
    """The loop goes round only through its handler."""
    missed = []
    for table in tables:
        try:
            return table[key], missed
        except KeyError:
            missed.append(len(table))


warm(lambda: first_found([{}, {2: 0}, {1: 5}], 1))
assert first_found([{}, {2: 0}, {1: 5}], 1) == (5, [0, 1]) and first_found([{}] * 3, 1) is None
