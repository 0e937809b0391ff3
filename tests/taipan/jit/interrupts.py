"""Compiled code yields to signals, threads and the collector, recurses as deep as allowed, and survives a fork."""
import gc
import os
import signal
import sys
import threading

from _warm import failure, warm


def spin(state):
    while state[0]:
        state[1] += 1


def stop(*_):
    state[0] = False


warm(lambda: spin([False, 0]))
state = [True, 0]
signal.signal(signal.SIGALRM, stop)
signal.setitimer(signal.ITIMER_REAL, 0.02)
spin(state)

state = [True, 0]
threading.Timer(0.02, stop).start()
spin(state)
for thread in set(threading.enumerate()) - {threading.current_thread()}:
    thread.join()


def litter(count):
    for _ in range(count):
        cycle = []
        cycle.append(cycle)


collections = sum(generation["collections"] for generation in gc.get_stats())
litter(1_000_000)
assert sum(generation["collections"] for generation in gc.get_stats()) > collections


def descend(n):
    return descend(n - 1) + 1 if n else 0


def deepest():
    depth = sys.getrecursionlimit()
    while True:
        try:
            return descend(depth)
        except RecursionError:
            depth -= 1


warm(lambda: descend(20))
assert deepest() == sys.getrecursionlimit() - 3
assert isinstance(failure(descend, -1), RecursionError)
sys.setrecursionlimit(300_000)
assert descend(200_000) == 200_000

child = os.fork()
if child == 0:
    warm(eval("lambda: sum(n * n for n in range(10))"))
    os._exit(0)
assert os.waitpid(child, 0)[1] == 0
