def raises(error, action):
    try:
        action()
    except error:
        return True
    return False


data = bytearray(b"abcd")
view = memoryview(data)
tail = view[2:]
view.release()
assert raises(ValueError, lambda: view[0])
assert raises(BufferError, data.clear), "a slice keeps the export"
assert tail == b"cd"


class Releasing:
    def __index__(self):
        tail.release()
        data.clear()
        return 0


assert raises(ValueError, lambda: tail.__setitem__(0, Releasing()))
assert data == b""


class Exporter:
    released = 0

    def __buffer__(self, flags):
        return memoryview(b"xy")

    def __release_buffer__(self, view):
        self.released += 1


exporter = Exporter()
with memoryview(exporter) as view:
    assert view.tobytes() == b"xy" and exporter.released == 0
assert exporter.released == 1
