import os
import threading
import warnings

events = []
os.register_at_fork(
    before=lambda: events.append("before"),
    after_in_parent=lambda: events.append("parent"),
    after_in_child=lambda: events.append("child"),
)
release = threading.Event()
other = threading.Thread(target=release.wait)
other.start()
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    pid = os.fork()
if pid == 0:
    # The other thread is gone, new ones start, and hot code still runs.
    totals = []
    worker = threading.Thread(target=lambda: totals.append(sum(n * n for n in range(50_000))))
    worker.start()
    worker.join()
    other.join()
    os._exit(7 if events == ["before", "child"] and totals == [41665416675000] else 1)
release.set()
assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 7
assert events == ["before", "parent"]
assert "multi-threaded" in str(caught[0].message)
