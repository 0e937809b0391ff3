"""Threads, forks and signals all come while code is being compiled, and every result is still right.

    taipan compiling_amid_threads.py [ROUNDS]
"""

import os
import signal
import sys
import threading
import warnings

# Enough that the compiler's own thread is used.
STEPS = 40
COUNT = 6000


def is_right(factor):
    namespace = {}
    steps = f"        total = total * {factor} % 1009\n" * STEPS
    exec(f"def run(count):\n    total = 1\n    for _ in range(count):\n{steps}    return total", namespace)
    return namespace["run"](COUNT) == pow(factor, STEPS * COUNT, 1009)


def is_right_in_child(factor):
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    os._exit(not is_right(factor))


def work(first):
    for factor in range(first, first + rounds):
        results.extend([is_right(factor), is_right_in_child(factor)])


def disturb(*_):
    """Rebinding a builtin discards the code that assumed it, compiled or still on its way."""
    globals()["ticks"] += 1
    __builtins__.range = [original_range, lambda *bounds: original_range(*bounds)][ticks % 2]


rounds, results, ticks, original_range = int(sys.argv[1]) if sys.argv[1:] else 3, [], 0, range
warnings.simplefilter("ignore")
sys.setswitchinterval(0.0005)
signal.signal(signal.SIGALRM, disturb)
signal.setitimer(signal.ITIMER_REAL, 0.003, 0.003)
threads = [threading.Thread(target=work, args=[first]) for first in (100, 200)]
for thread in threads:
    thread.start()
work(300)
for thread in threads:
    thread.join()
signal.setitimer(signal.ITIMER_REAL, 0)
assert results == [True] * rounds * 6 and ticks
