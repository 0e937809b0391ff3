"""Run a pure-Python job on a local Dask cluster of each interpreter, losing a worker on the way, and compare the times.

    python examples/cluster.py cpython-env/bin/python taipan-env/bin/python

Both environments need `dask[distributed]`, and either can run this client: the job crosses as bytecode, by cloudpickle.
Given one interpreter, it times that alone.
"""

import contextlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from distributed import Client, wait  # type: ignore[import-not-found]

WORKERS = 2
CHUNKS = [range(start, start + 25_000) for start in range(1, 600_000, 25_000)]


def longest_collatz_chain(starts: range) -> tuple[int, int]:
    def length(number: int) -> int:
        steps = 0
        while number != 1:
            number = number * 3 + 1 if number % 2 else number // 2
            steps += 1
        return steps

    return max((length(start), start) for start in starts)


@contextlib.contextmanager
def cluster(python: str) -> Iterator[tuple[Client, list[subprocess.Popen[bytes]]]]:
    """A scheduler and one more worker than `WORKERS`, on the loopback interface."""
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as running:
        address = str(Path(folder, "scheduler.json"))

        def dask(*arguments: str) -> subprocess.Popen[bytes]:
            local = ["--scheduler-file", address, "--host", "127.0.0.1", "--no-dashboard"]
            local += ["--dashboard-address", "127.0.0.1:0"]
            process = subprocess.Popen([python, "-m", "dask", *arguments, *local], stderr=subprocess.DEVNULL)
            running.enter_context(process)
            running.callback(process.kill)
            return process

        dask("scheduler", "--port", "0")
        workers = [dask("worker", "--nthreads", "1", "--no-nanny") for _ in range(WORKERS + 1)]
        client = running.enter_context(Client(scheduler_file=address, timeout=120))
        client.wait_for_workers(len(workers), timeout=120)
        yield client, workers


def seconds_for_job(python: str) -> float:
    with cluster(python) as (client, workers):
        start = time.perf_counter()
        futures = client.map(longest_collatz_chain, CHUNKS)
        wait(futures, return_when="FIRST_COMPLETED")
        workers[0].kill()
        steps, number = max(client.gather(futures))
        seconds = time.perf_counter() - start
    print(f"{python}: {number} takes {steps} steps; found in {seconds:.2f} s")
    return seconds


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    times = [seconds_for_job(python) for python in sys.argv[1:]]
    if len(times) == 2:
        print(f"Speed-up: {times[0] / times[1]:.1f}")
