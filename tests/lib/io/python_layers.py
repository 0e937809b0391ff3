# A stream written in Python can stand under the built-in layers, and so can a built-in one with a method replaced.
import io


class Trickle(io.RawIOBase):
    def __init__(self, data=b""):
        self.data = bytearray(data)

    def readable(self):
        return True

    writable = readable

    def readinto(self, room):
        piece, self.data[:1] = self.data[:1], b""
        room[: len(piece)] = piece
        return len(piece)

    def write(self, data):
        self.data += data[:2]
        return len(data[:2])


assert list(io.TextIOWrapper(io.BufferedReader(Trickle("é\r\n€".encode())), "utf-8")) == ["é\n", "€"]
raw = Trickle()
with io.BufferedWriter(raw, 4) as writer:
    writer.write(b"abc")
    writer.write(b"defghijkl")
assert raw.data == b"abcdefghijkl" and raw.closed

seen = []
with open("file", "w") as file:
    file.buffer.raw.write = lambda data: seen.append(bytes(data)) or len(data)
    file.write("diverted")
assert seen == [b"diverted"]
