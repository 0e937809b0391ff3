"""greenlet's Python half over the runtime's own switching, and gevent's extensions over that."""

import contextvars
import random
import sys
import threading
import weakref

import gevent
import gevent.local
import gevent.queue
from greenlet import GreenletExit, error, getcurrent, greenlet

main = getcurrent()


def echo(*args, **keywords):
    assert sys._getframe().f_back is None and sys.exception() is None
    return main.switch(args, keywords)


try:
    raise KeyError
except KeyError:
    child = greenlet(echo)
    assert child.switch(1, two=2) == ((1,), {"two": 2}) and child.gr_frame.f_locals["args"] == (1,)
    assert isinstance(sys.exception(), KeyError)
assert child and child.switch(x=1) == {"x": 1} and child.dead and child.switch(5) == 5

# Letting go of a suspended greenlet ends it.
log = []


def wait():
    try:
        main.switch()
    except GreenletExit:
        log.append("ended")


child = greenlet(wait)
child.switch()
watcher = weakref.ref(child)
del child
assert log == ["ended"] and watcher() is None

variable = contextvars.ContextVar("variable", default=0)
variable.set(1)
assert greenlet(variable.get).switch() == 0 and variable.get() == 1


def switch_from_elsewhere():
    try:
        main.switch()
    except error:
        log.append("refused")


thread = threading.Thread(target=switch_from_elsewhere)
thread.start()
thread.join()
assert log[-1] == "refused"


# Each stack has its own limit.
def nest_too_deeply():
    nested = []
    for _ in range(200_000):
        nested = [nested]
    try:
        repr(nested)
    except RecursionError:
        return True


assert greenlet(nest_too_deeply).switch()

# Compiled code that is suspended sees a change to what it took for a constant.
STEP = 1


def descend(depth):
    return descend(depth - 1) if depth else main.switch() + STEP


def count(depth):
    total = 0
    for _ in range(3000):
        total += descend(depth)
    return total


pick = random.Random(1)
expected = {greenlet(count): 0 for _ in range(8)}
waiting = list(expected)
for each in waiting:
    each.switch(pick.randrange(6))
while waiting:
    each, number = pick.choice(waiting), pick.randrange(100)
    STEP += pick.random() < 0.0003
    expected[each] += number + STEP
    result = each.switch(number)
    if each.dead:
        assert result == expected[each]
        waiting.remove(each)

queue, own = gevent.queue.Queue(), gevent.local.local()


def produce(number):
    own.number = number
    gevent.sleep(0)
    queue.put(own.number)


gevent.joinall([gevent.spawn(produce, number) for number in range(1000)], raise_error=True)
assert [queue.get_nowait() for _ in range(1000)] == list(range(1000))
assert gevent.with_timeout(0.001, queue.get, timeout_value="late") == "late"
