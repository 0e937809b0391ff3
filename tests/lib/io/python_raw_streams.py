"""A raw stream that is written in Python may bring little at a time, and text may mix scripts at any offset."""

import io
import random

chance = random.Random(6)


class Trickle(io.RawIOBase):
    def __init__(self, data):
        self.source = io.BytesIO(data)

    def readable(self):
        return True

    def readinto(self, room):
        return self.source.readinto(room[: chance.choice([1, 700, 16384, 500_000])])


data = chance.randbytes(3_000_000)
reader, pieces = io.BufferedReader(Trickle(data)), [b"start"]
while pieces[-1]:
    pieces.append(chance.choice([reader.read, reader.read1, reader.readline])(chance.choice([1, 5000, 700_000])))
assert b"".join(pieces[1:]) == data

for alphabet in ("é", "éж", "é世😀"):
    for _ in range(200):
        runs = ("abcdefg "[chance.randrange(8)] * chance.randrange(40) for _ in range(chance.randrange(6)))
        text = "".join(run + "".join(chance.choices(alphabet, k=chance.randrange(3))) for run in runs)
        assert io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8").read() == text == text.encode().decode()
