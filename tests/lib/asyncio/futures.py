"""The native Future does what the Python one does, over random operations."""
import asyncio
import random
from asyncio import futures

assert asyncio.Future is not futures._PyFuture


class Loop:
    def __init__(self):
        self.calls = []

    def get_debug(self):
        return False

    def call_soon(self, callback, future, context):
        self.calls.append(callback)

    def call_exception_handler(self, context):
        self.calls.append(context["message"])


def history(kind, seed):
    rng, loop = random.Random(seed), Loop()
    future, seen = kind(loop=loop), []
    for _ in range(12):
        callback = rng.choice([len, abs, min])
        name, *args = rng.choice([
            ("add_done_callback", callback), ("add_done_callback", callback), ("add_done_callback", callback),
            ("remove_done_callback", callback), ("set_result", 5), ("set_exception", KeyError), ("cancel", "why"),
            ("result",), ("exception",), ("done",), ("cancelled",),
        ])
        try:
            seen.append(repr(getattr(future, name)(*args)))
        except asyncio.InvalidStateError:
            seen.append("invalid")
        except (KeyError, asyncio.CancelledError) as error:
            seen.append(repr(error.with_traceback(None)))
        seen.append(future._state)
    del future
    return seen, loop.calls


for seed in range(200):
    assert history(asyncio.Future, seed) == history(futures._PyFuture, seed), seed
