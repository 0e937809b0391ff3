# A handler that returns lets a blocking call go on; one that raises ends it.
import _thread
import os
import select
import signal
import time

reader, writer = os.pipe()
signal.signal(signal.SIGALRM, lambda number, frame: os.write(writer, b"x"))
signal.setitimer(signal.ITIMER_REAL, 0.01)
assert os.read(reader, 1) == b"x"


def spin():
    while True:
        pass


lock = _thread.allocate_lock()
lock.acquire()
stream = open(reader, closefd=False)
signal.signal(signal.SIGALRM, signal.default_int_handler)
for wait in lock.acquire, stream.readline, spin, lambda: time.sleep(1000), lambda: select.select([reader], [], []):
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.01)
        wait()
    except KeyboardInterrupt:
        continue
    raise AssertionError(wait)
