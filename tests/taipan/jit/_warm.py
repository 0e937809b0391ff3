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


def outcome(work, *args):
    try:
        return repr(work(*args))
    except Exception as error:
        return repr(error)


def agrees(names, source, typical, others):
    """Compares code that was compiled for the typical arguments with code that has never run."""
    for args in others:
        compiled = eval(f"lambda a, b=None: ({source})", names)
        warm(lambda: compiled(*typical))
        for given in typical, args, typical:
            assert outcome(compiled, *given) == outcome(eval(f"lambda a, b=None: ({source})", names), *given), (source, given)
