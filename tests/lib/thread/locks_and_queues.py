import queue
import sys
import threading

sys.setswitchinterval(1e-5)
jobs, lock, totals = queue.SimpleQueue(), threading.RLock(), [0]


def work():
    for job in iter(jobs.get, None):
        with lock, lock:
            totals.append(totals.pop() + job)


workers = [threading.Thread(target=work) for _ in range(4)]
for worker in workers:
    worker.start()
for job in [*range(2000), *[None] * len(workers)]:
    jobs.put(job)
for worker in workers:
    worker.join()
assert totals == [sum(range(2000))] and jobs.empty() and not lock.locked()

plain = threading.Lock()
assert plain.acquire() and not plain.acquire(timeout=0.001) and not plain.acquire(blocking=False)
for misuse, error in (lock.release, RuntimeError), (lambda: jobs.get(timeout=0.001), queue.Empty):
    try:
        misuse()
    except error:
        continue
    raise AssertionError(error)
