"""Operations that take long text a block at a time agree with doing one character at a time."""

import random

chance = random.Random(1)
for _ in range(600):
    alphabet = chance.choice(["ab", "aaaaaaaaaé", "éÿ\x80a", "aaaaaa😀", "😀日a", " \t\n" * 20 + "\x1c\xa0x", "\0\0\0\1"])
    text = "".join(chance.choices(alphabet, k=chance.randrange(200)))
    assert text.encode() == b"".join(character.encode() for character in text)
    assert text.encode("utf-7").decode("utf-7") == text
    assert text.isspace() == (text != "" and all(character.isspace() for character in text))
    needle = "".join(chance.choices(alphabet, k=chance.randrange(2, 7)))
    assert text.find(needle) == next((at for at in range(len(text)) if text[at : at + len(needle)] == needle), -1)
    data, deleted, table = text.encode(), chance.choice([b"", b"b", b"\xc3\1x"]), chance.randbytes(256)
    assert data.translate(table, deleted) == bytes(table[byte] for byte in data if byte not in deleted)
