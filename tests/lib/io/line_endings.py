import io

DATA = "a\nb\r\nc\rd"
LINES = {
    None: ["a\n", "b\n", "c\n", "d"],
    "": ["a\n", "b\r\n", "c\r", "d"],
    "\n": ["a\n", "b\r\n", "c\rd"],
    "\r": ["a\nb\r", "\nc\r", "d"],
    "\r\n": ["a\nb\r\n", "c\rd"],
}
for newline, lines in LINES.items():
    for chunk in range(1, 10):
        file = io.TextIOWrapper(io.BytesIO(DATA.encode()), "ascii", newline=newline)
        file._CHUNK_SIZE = chunk
        assert list(file) == lines, (newline, chunk)
        assert file.newlines == (None if newline else ("\r", "\n", "\r\n"))

for newline, written in {None: b"a\n", "": b"a\n", "\r": b"a\r", "\r\n": b"a\r\n"}.items():
    file = io.TextIOWrapper(io.BytesIO(), "ascii", newline=newline)
    assert file.write("a\n") == 2
    assert file.detach().getvalue() == written

assert io.StringIO(DATA, newline=None).readlines() == LINES[None]
assert io.StringIO(DATA, newline="").readlines() == LINES[""]
assert io.StringIO("a\nb", newline="\r\n").getvalue() == "a\r\nb"
