import os

ends = os.pipe2(os.O_NONBLOCK)
with open(ends[0], "rb") as reader, open(ends[1], "wb", buffering=16) as writer:
    assert reader.read() is None and reader.read(1) is None and reader.read1() == b""
    data = bytes(range(256)) * 8192
    try:
        writer.write(data)
    except BlockingIOError as error:
        accepted = error.characters_written
    received = reader.read()
    writer.flush()
    assert received + reader.read() == data[:accepted]
