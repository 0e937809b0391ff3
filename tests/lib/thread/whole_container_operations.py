"""No other thread runs while a built-in function goes through a dict of plain values."""

import sys
import threading

sys.setswitchinterval(0.0001)
shared, is_done = dict.fromkeys(range(3000), 1), False


def change():
    while not is_done:
        if shared.pop(-1, None) is None:
            shared[-1] = 1


changer = threading.Thread(target=change)
changer.start()
try:
    for consume in list, tuple, set, sorted, max, sum, dict.fromkeys, lambda it: 0 in it.values():
        for _ in range(100):
            consume(shared)
finally:
    is_done = True
    changer.join()
