"""A spell of tracing does not stop the JIT from noticing the code that runs afterwards."""
import os
import sys
import threading
import time

from _warm import count, warm


def classify(n):
    if n % 3 == 0:
        return "none"
    if n % 3 == 1:
        return "one"
    return "two"


# Eager compilation does not wait to see every branch.
if sys._jit.is_enabled() and os.environ.get("TAIPAN_JIT") != "eager":
    assert set(map(classify, [0] * 2600)) == {"none"}
    sys.setprofile(lambda *_: None)
    sys.setprofile(None)

    exits, deadline = count("Exit(Unreached)"), time.monotonic() + 60
    while not sys._jit.is_compiled(classify):
        assert time.monotonic() < deadline, "nothing was compiled"
        set(map(classify, range(30000)))
    assert list(map(classify, range(3))) == ["none", "one", "two"]
    assert count("Exit(Unreached)") == exits

# Tracing ends with the last thread that had a trace function.
thread = threading.Thread(target=sys.settrace, args=[lambda *_: None])
thread.start()
thread.join()
warm(lambda: [classify(n) for n in range(9)])
