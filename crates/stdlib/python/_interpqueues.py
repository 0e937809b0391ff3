"""Queues that all interpreters share: the low-level half of `concurrent.interpreters.Queue`."""

from _collections import deque  # type: ignore[import-not-found]
from types import SimpleNamespace

import _crossinterpreter as _cross

_lock = _cross.state.lock
_queues: dict[int, SimpleNamespace] = _cross.state.queues
# The high-level classes: Queue, QueueEmpty and QueueFull.
_classes: list[type] = []


class QueueError(RuntimeError):
    """An operation on a queue failed."""

    __module__ = "concurrent.interpreters"


class QueueNotFoundError(QueueError):
    """There is no such queue."""

    __module__ = "concurrent.interpreters"


def _register_heap_types(queuetype: type, emptyerror: type, fullerror: type) -> None:
    _classes[:] = queuetype, emptyerror, fullerror
    _cross.handles[queuetype] = lambda queue: ("_interpqueues", "_make", (0, queue._id))


def _make[T](index: int, argument: object) -> T:  # type: ignore[type-var]
    """An instance of one of the high-level classes."""
    if not _classes:
        __import__("concurrent.interpreters._queues")
    instance: T = _classes[index](argument)
    return instance


def _find(qid: int) -> SimpleNamespace:
    queue = _queues.get(qid if type(qid) is int and qid >= 0 else _cross.parse_id(qid, "queue"))
    if queue is None:
        raise QueueNotFoundError(f"queue {qid} not found")
    return queue


def create(maxsize: int, unboundop: int = -1, fallback: int = -1) -> int:
    """Make a queue, and return its id. A maxsize of 0 or less is no limit."""
    defaults = _cross.resolve_policy(unboundop, fallback, _cross.REPLACE, 1)
    qid = _cross.new_id("queue", 1)
    _queues[qid] = SimpleNamespace(id=qid, items=deque(), maxsize=range(maxsize).stop, defaults=defaults, bindings=0)
    return qid


def destroy(qid: int) -> None:
    """End a queue, whatever is in it."""
    with _lock:
        del _queues[_find(qid).id]


def list_all() -> list[tuple[int, ...]]:
    """Return the id and the two defaults of each queue, the latest first."""
    return [(qid, *queue.defaults) for qid, queue in reversed(_queues.copy().items())]


def put(qid: int, obj: object, unboundop: int = -1, fallback: int = -1) -> None:
    """Add an object to a queue that is not full."""
    queue = _find(qid)
    unboundop, fallback = _cross.resolve_policy(unboundop, fallback, *queue.defaults)
    item = _cross.pack(obj, bool(fallback)), unboundop, _cross.current(), None
    with _lock:
        if not 0 < queue.maxsize <= len(queue.items):
            queue.items.append(item)
            return
    raise _make(2, f"queue {qid} is full")


def get(qid: int) -> tuple[object, int | None]:
    """Remove the oldest item. Return it and None, or None and its unboundop if its sender has ended."""
    with _lock:
        items = _find(qid).items
        item = items.popleft() if items else None
    if item is None:
        raise _make(1, f"queue {qid} is empty")
    return _cross.open_item(item)


def bind(qid: int) -> None:
    """Count a reference to a queue."""
    with _lock:
        _find(qid).bindings += 1


def release(qid: int) -> None:
    """Give up a reference to a queue, which ends with the last."""
    # A queue may be finalised after this module has been emptied.
    if _lock is None:
        return
    with _lock:
        queue = _find(qid)
        if not queue.bindings:
            raise QueueError(f"queue {qid} never bound")
        queue.bindings -= 1
        if not queue.bindings:
            del _queues[queue.id]


def get_maxsize(qid: int) -> int:
    """Return the limit that a queue was made with."""
    return int(_find(qid).maxsize)


def get_queue_defaults(qid: int) -> tuple[int, ...]:
    """Return a queue's unboundop and fallback."""
    return tuple(_find(qid).defaults)


def get_count(qid: int) -> int:
    """Return the number of items in a queue."""
    return len(_find(qid).items)


def is_full(qid: int) -> bool:
    """Whether a queue has no room."""
    return 0 < get_maxsize(qid) <= get_count(qid)


def _unbind_items() -> None:
    with _lock:
        for queue in _queues.copy().values():
            _cross.unbind_items(queue.items)


_cross.at_end(_unbind_items)
