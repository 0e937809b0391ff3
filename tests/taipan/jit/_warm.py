"""Makes code hot, whatever the JIT's mode."""
import sys
import time


def count(event):
    return sys._jit.statistics().get(event, 0)


def warm(work):
    """Calls `work` until it has been compiled, or a few times if the JIT is off."""
    compiled, deadline = count("Compiled"), time.monotonic() + 60
    for _ in range(8):
        work()
    while sys._jit.is_enabled() and count("Compiled") == compiled:
        assert time.monotonic() < deadline, "nothing was compiled"
        work()
    # Callees are compiled before their callers.
    for _ in range(9000 if sys._jit.is_enabled() else 0):
        work()


def failure(work, *args):
    try:
        work(*args)
    except Exception as error:
        return error
    raise AssertionError("nothing was raised")
