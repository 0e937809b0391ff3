"""Block-wise encoding and lenient decoding agree with working a character at a time."""

import random
import unicodedata

random = random.Random(5)

for _ in range(200):
    letters = random.sample("a \x7f\x80ÿĀ߿ࠀ日\uffff😀", 3)
    text = "".join(random.choices(letters, k=random.randrange(200)))
    for name in "utf-8", "utf-16-le", "utf-16-be", "utf-32-le":
        data = text.encode(name)
        assert data == b"".join(c.encode(name) for c in text), (name, text)
        assert data.decode(name) == str(memoryview(b"x" + data)[1:], name) == text, (name, text)
    assert text.encode("ascii", "xmlcharrefreplace").decode() == "".join(c if c < "\x80" else f"&#{ord(c)};" for c in text)
    assert text.encode("latin-1", "backslashreplace").decode("raw_unicode_escape") == text
    assert text.encode("unicode_escape").decode("unicode_escape") == text

    noise = bytes(random.choices(b"a\x80\xa0\xbf\xc1\xc2\xe0\xed\xf0\xf4\xf5", k=20))
    assert noise.decode("utf-8", "surrogateescape").encode("utf-8", "surrogateescape") == noise

    marked = "".join(random.choices("ae\u0301\u0323é日ﬁ\u1100\u1161\u11a8가\u212b", k=8))
    for composed, decomposed in ("NFC", "NFD"), ("NFKC", "NFKD"):
        parts = unicodedata.normalize(decomposed, marked)
        whole = unicodedata.normalize(composed, marked)
        assert unicodedata.normalize(composed, parts) == whole and unicodedata.normalize(decomposed, whole) == parts

assert b"\xff a\xe2\x82 \xc2\xc2\xa9\xf5\x80".decode("utf-8", "replace") == "\ufffd a\ufffd \ufffd©\ufffd\ufffd"
assert unicodedata.normalize("NFC", "日e\u0301\u1100\u1161\u11a8\u212b") == "日é각Å"
assert b"caf\xe9 \x80\xff".decode("utf-8", "replace") == "caf\ufffd \ufffd\ufffd"
assert "日a".encode("utf-32").decode("utf-32") == "日a" and "é".encode("utf-16") == b"\xff\xfe\xe9\0"
