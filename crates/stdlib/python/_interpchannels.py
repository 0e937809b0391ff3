"""One-way channels between interpreters.

An interpreter is associated with an end when it first uses it, and may release it. A channel closes when it is told
to, or when every interpreter that was associated with it has released it.
"""

import _thread
from collections import deque, namedtuple
from types import SimpleNamespace

import _crossinterpreter as _cross

_lock = _cross.state.lock
_channels: dict[int, SimpleNamespace] = _cross.state.channels
_NO_DEFAULT = object()

ChannelInfo = namedtuple(
    "ChannelInfo",
    "open closing closed count num_interp_send num_interp_send_released num_interp_recv num_interp_recv_released "
    "num_interp_both num_interp_both_released num_interp_both_send_released num_interp_both_recv_released "
    "send_associated send_released recv_associated recv_released",
)


class ChannelError(RuntimeError):
    """An operation on a channel failed."""


class ChannelNotFoundError(ChannelError):
    """There is no such channel."""


class ChannelClosedError(ChannelError):
    """The channel, or this interpreter's end of it, is closed."""


class ChannelEmptyError(ChannelError):
    """There is nothing to receive."""


class ChannelNotEmptyError(ChannelError):
    """The channel has items that would be lost."""


class ChannelID:
    """A counted reference to a channel, or to one of its ends."""

    __slots__ = ("_channel", "_end", "_number")

    def __init__(self, number: int, end: str) -> None:
        self._number, self._end = number, end
        with _lock:
            self._channel = _channels.get(number)
            if self._channel:
                self._channel.references += 1

    # The defaults outlive this module's variables.
    def __del__(self, lock: _thread.RLock = _lock, channels: dict[int, SimpleNamespace] = _channels) -> None:
        if self._channel:
            with lock:
                self._channel.references -= 1
                if not self._channel.references:
                    channels.pop(self._number, None)

    def __index__(self) -> int:
        return self._number

    def __hash__(self) -> int:
        return hash(self._number)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, ChannelID):
            return (self._number, self._end) == (other._number, other._end)
        return self._number == other

    def __str__(self) -> str:
        return str(self._number)

    def __repr__(self) -> str:
        return f"ChannelID({self._number}{'' if self._end == 'both' else f', {self._end}=True'})"

    @property
    def end(self) -> str:
        return self._end

    @property
    def send(self) -> ChannelID:
        return ChannelID(self._number, "send")

    @property
    def recv(self) -> ChannelID:
        return ChannelID(self._number, "recv")


_cross.handles[ChannelID] = lambda cid: ("_interpchannels", "ChannelID", (int(cid), cid.end))


def _register_end_types(send: type, recv: type) -> None:
    for kind in send, recv:
        _cross.handles[kind] = lambda end: (type(end).__module__, type(end).__name__, (int(end.id),))


def _find(cid: object) -> SimpleNamespace:
    number = _cross.parse_id(cid, "channel")
    if (channel := _channels.get(number)) is None:
        raise ChannelNotFoundError(f"channel {number} not found")
    return channel


def _find_open(cid: object, to_send: bool = False) -> SimpleNamespace:
    channel = _find(cid)
    if not channel.is_open or to_send and channel.is_closing:
        raise ChannelClosedError(f"channel {channel.id} is closed")
    return channel


def _associate(channel: SimpleNamespace, end: str) -> None:
    if not channel.ends[end].setdefault(_cross.current(), True):
        raise ChannelClosedError(f"channel {channel.id} is already closed")


def _shut(channel: SimpleNamespace) -> None:
    """Drops the items, and wakes those who wait for them to be received."""
    channel.is_open = channel.is_listed = False
    while channel.items:
        channel.items.popleft()[-1].settled.release()


def _channel_id(
    id: object, *, send: bool | None = None, recv: bool | None = None, force: bool = False, _resolve: bool = False
) -> ChannelID:
    if send is not None and recv is not None and not (send or recv):
        raise ValueError("'send' and 'recv' cannot both be False")
    number = _cross.parse_id(id, "channel") if force else _find(id).id
    default = id.end if isinstance(id, ChannelID) and not (send or recv) else "both"
    return ChannelID(number, default if bool(send) == bool(recv) else "send" if send else "recv")


def create(unboundop: int = -1, fallback: int = -1) -> ChannelID:
    """Make a channel, which lasts while it has a ChannelID."""
    defaults = _cross.resolve_policy(unboundop, fallback, _cross.REPLACE, 1)
    number = _cross.new_id("channel", 0)
    # Each end says, for each interpreter associated with it, whether that one still has it.
    channel = SimpleNamespace(id=number, items=deque(), ends={"send": {}, "recv": {}}, defaults=defaults, references=0)
    channel.is_open, channel.is_closing, channel.is_listed = True, False, True
    _channels[number] = channel
    return ChannelID(number, "both")


def destroy(cid: object) -> None:
    """End a channel, whatever is in it."""
    with _lock:
        _shut(_channels.pop(_find(cid).id))


def list_all() -> list[tuple[object, ...]]:
    """Return the id and the two defaults of each channel that has not been closed, the latest first."""
    listed = [channel for channel in reversed(_channels.copy().values()) if channel.is_listed]
    return [(ChannelID(channel.id, "both"), *channel.defaults) for channel in listed]


def list_interpreters(cid: object, *, send: bool) -> list[int]:
    """Return the interpreters that have one end of a channel."""
    users = _find_open(cid, send).ends["send" if send else "recv"].copy()
    return sorted(id for id, has_it in users.items() if has_it)


def send(
    cid: object,
    obj: object,
    unboundop: int = -1,
    fallback: int = -1,
    *,
    blocking: bool = True,
    timeout: float | None = None,
) -> None:
    """Add an object to a channel, and wait until it is received unless told not to."""
    if timeout is not None and (not blocking or timeout < 0):
        problem = "timeout value must be a non-negative number"
        raise ValueError(problem if blocking else "can't specify a timeout for a non-blocking call")
    unboundop, fallback = _cross.resolve_policy(unboundop, fallback, *_find_open(cid, to_send=True).defaults)
    receipt = SimpleNamespace(settled=_thread.allocate_lock(), is_received=False)
    receipt.settled.acquire()
    item = _cross.pack(obj, bool(fallback)), unboundop, _cross.current(), receipt
    with _lock:
        channel = _find_open(cid, to_send=True)
        _associate(channel, "send")
        channel.items.append(item)
    if not blocking:
        return
    try:
        is_settled = receipt.settled.acquire(timeout=-1 if timeout is None else timeout)
    finally:
        with _lock:
            if not receipt.is_received:
                channel.items = deque(other for other in channel.items if other[-1] is not receipt)
    if not receipt.is_received:
        raise ChannelClosedError(f"channel {channel.id} has closed") if is_settled else TimeoutError("timed out")


def send_buffer(
    cid: object,
    obj: bytes | bytearray | memoryview,
    unboundop: int = -1,
    fallback: int = -1,
    *,
    blocking: bool = True,
    timeout: float | None = None,
) -> None:
    """As send(), for a view of an object's memory."""
    send(cid, memoryview(obj), unboundop, fallback, blocking=blocking, timeout=timeout)


def recv(cid: object, default: object = _NO_DEFAULT) -> tuple[object, int | None]:
    """Remove the oldest item. Return it and None, or None and its unboundop if its sender has ended."""
    with _lock:
        channel = _find_open(cid)
        _associate(channel, "recv")
        if item := channel.items.popleft() if channel.items else None:
            item[-1].is_received = True
            item[-1].settled.release()
        if channel.is_closing and not channel.items:
            _shut(channel)
    if item:
        return _cross.open_item(item)
    if default is _NO_DEFAULT:
        raise ChannelEmptyError(f"channel {channel.id} is empty")
    return default, None


def close(cid: object, *, send: bool = False, recv: bool = False, force: bool = False) -> None:
    """Close a channel for everyone. With send alone, what is in it can still be received."""
    with _lock:
        only_send = send and not recv
        channel = _find_open(cid, to_send=only_send and not force)
        if force or not channel.items:
            _shut(channel)
        elif only_send:
            channel.is_closing = True
        else:
            raise ChannelNotEmptyError(f"channel {channel.id} may not be closed if not empty (try force=True)")


def _let_go(channel: SimpleNamespace, ends: list[str]) -> None:
    for end in ends:
        channel.ends[end][_cross.current()] = False
    channel.is_open &= any(any(users.values()) for users in channel.ends.values())


def release(cid: object, *, send: bool = False, recv: bool = False, force: bool = False) -> None:
    """Give up this interpreter's ends of a channel: both, unless one is named."""
    with _lock:
        _let_go(_find_open(cid), ["send", "recv"] if bool(send) == bool(recv) else ["send" if send else "recv"])


def get_count(cid: object) -> int:
    """Return the number of items in a channel."""
    return len(_find_open(cid).items)


def get_channel_defaults(cid: object) -> tuple[int, ...]:
    """Return a channel's unboundop and fallback."""
    return tuple(_find_open(cid).defaults)


def get_info(cid: object) -> ChannelInfo:
    """Return the state of a channel, and the numbers of interpreters that have or had its ends."""
    with _lock:
        channel = _find(cid)
        senders: dict[int, bool] = channel.ends["send"] if channel.is_open else {}
        receivers: dict[int, bool] = channel.ends["recv"] if channel.is_open else {}
        pairs = [(senders.get(id), receivers.get(id)) for id in senders | receivers]
    kinds = [(True, None), (False, None), (None, True), (None, False)]
    kinds += [(True, True), (False, False), (False, True), (True, False)]
    own = [users.get(_cross.current()) is has_it for users in (senders, receivers) for has_it in (True, False)]
    status = [channel.is_open and not channel.is_closing, channel.is_open and channel.is_closing, not channel.is_open]
    return ChannelInfo._make([*status, len(channel.items), *map(pairs.count, kinds), *own])


def _unbind_items() -> None:
    with _lock:
        for channel in _channels.copy().values():
            _cross.unbind_items(channel.items)
            if ends := [end for end, users in channel.ends.items() if _cross.current() in users]:
                _let_go(channel, ends)


_cross.at_end(_unbind_items)
