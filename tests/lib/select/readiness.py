import os
import select

reader, writer = os.pipe()
poll = select.poll()
with select.epoll() as epoll:
    poll.register(reader, select.POLLIN)
    epoll.register(reader, select.EPOLLIN)
    assert select.select([reader], [writer], [], 0) == ([], [writer], [])
    assert poll.poll(0) == epoll.poll(0) == []
    os.write(writer, b"x")
    assert select.select([reader], [], []) == ([reader], [], [])
    assert poll.poll() == [(reader, select.POLLIN)] and epoll.poll() == [(reader, select.EPOLLIN)]
    poll.unregister(reader)
    assert poll.poll(0) == []
assert epoll.closed

try:
    select.select([1 << 20], [], [], 0)
except ValueError as error:
    assert str(error) == "filedescriptor out of range in select()"
else:
    raise AssertionError
