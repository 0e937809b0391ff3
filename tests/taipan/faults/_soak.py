"""Checks that work leaves no memory behind."""

import gc
import os
import sys

STAGES = 10
# Room for the allocators' own drift, and for what is compiled late.
SLACK_BYTES, SLACK_OBJECTS = 8 << 20, 300


def usage():
    gc.collect()
    with open("/proc/self/statm") as sizes:
        return int(sizes.read().split()[1]) * os.sysconf("SC_PAGE_SIZE"), sys.getallocatedblocks()


def soak(work, default_count):
    """Calls `work` with each tenth of a count, which the command line may give. The first three tenths warm it up."""
    count, history = int(sys.argv[1]) if sys.argv[1:] else default_count, []
    for stage in range(1, STAGES + 1):
        work(count // STAGES)
        history.append(usage())
        if sys.argv[1:]:
            print(f"{count // STAGES * stage:>10}: {history[-1][0] / 2**20:6.1f} MiB, {history[-1][1]} objects", flush=True)
    (warm_bytes, warm_objects), (last_bytes, last_objects) = history[2], history[-1]
    assert last_bytes < warm_bytes + SLACK_BYTES and last_objects < warm_objects + SLACK_OBJECTS, history
