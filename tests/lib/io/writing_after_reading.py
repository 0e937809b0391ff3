# A write lands at the position, however much was read ahead, except in append mode.
import io

for mode, expected in ("r+b", b"aXcYef"), ("a+b", b"abcdefXY"):
    with open("file", "wb") as file:
        file.write(b"abcdef")
    with open("file", mode) as file:
        for position, letter in (0, b"X"), (2, b"Y"):
            file.seek(position)
            file.read(1)
            file.write(letter)
            file.flush()
    with open("file", "rb") as file:
        assert file.read() == expected, mode

# On a stream without positions, writing leaves alone what has been decoded.
duplex = io.TextIOWrapper(io.BufferedRWPair(io.BytesIO(b"one\ntwo\n"), io.BytesIO()), "ascii")
duplex.write(duplex.readline())
assert duplex.readline() == "two\n"
