"""What is done to text a block at a time gives what it would one character at a time."""

import random

random = random.Random(11)
NAMED = {"\t": r"\t", "\n": r"\n", "\r": r"\r", "\\": r"\\"}


def escaped(c):
    if c in NAMED or " " <= c <= "~":
        return NAMED.get(c, c)
    return f"\\x{ord(c):02x}" if c < "Ā" else f"\\u{ord(c):04x}" if c <= "\uffff" else f"\\U{ord(c):08x}"


def count(text, needle):
    at = total = 0
    while at < len(text):
        found = text[at : at + len(needle)] == needle
        at, total = at + (len(needle) if found else 1), total + found
    return total


for _ in range(250):
    letters = random.sample("aZ@[ '\\\n\0+-éÿЖࠀ日\uffff😀\U0010ffff", 3)
    run = random.choice([1, 1, 3, 20])
    text = "".join(c * run for c in random.choices(letters, k=random.randrange(random.choice([40, 1500]) // run)))
    assert text.encode("unicode_escape").decode() == "".join(map(escaped, text)), text
    assert text.encode("raw_unicode_escape").decode("latin-1") == "".join(c if c < "Ā" else escaped(c) for c in text)
    for name in "utf-7", "utf-8", "utf-16", "utf-16-be":
        assert text.encode(name).decode(name) == text, (name, text)
    assert eval(repr(text)) == text and eval(repr(text.encode())) == text.encode(), text
    assert text.encode().decode("ascii", "ignore") == "".join(filter(str.isascii, text))
    assert set(text) == {*list(text)} and "".join(reversed(text)) == text[::-1]
    needle = "".join(random.choices(letters, k=random.randint(2, 3)))
    assert text.count(needle) == count(text, needle) == len(text.split(needle)) - 1, (text, needle)
    kept = [at for at, c in enumerate(text) if c != letters[0]]
    assert text.strip(letters[0]) == (text[kept[0] : kept[-1] + 1] if kept else ""), text
    other = text[: random.randint(0, len(text))] + needle
    assert (text < other) == (list(text) < list(other)), (text, other)

    data = text.encode()[:200]
    for convert in bytes.lower, bytes.upper, bytes.swapcase:
        assert convert(data) == b"".join(convert(bytes([byte])) for byte in data), data
    size = random.randint(1, 5)
    assert data.hex(":", -size) == ":".join(data[at : at + size].hex() for at in range(0, len(data), size))
    assert data[::-1].hex(":", size).split(":")[::-1] == [
        it[::-1].hex() for it in map(bytes.fromhex, data.hex(":", -size).split(":"))
    ]

try:
    ("😀" * 70 + "\ud800").encode("utf-16")
except UnicodeEncodeError as error:
    assert (error.start, error.end) == (70, 71)
else:
    raise AssertionError("a surrogate was encoded")
