import codecs
import io
import random

random = random.Random(3)
KNOWN = {
    "gb2312": ("中文", b"\xd6\xd0\xce\xc4"),
    "gbk": ("丂", b"\x81\x40"),
    "gb18030": ("\x80😀", b"\x81\x30\x81\x30\x94\x39\xfc\x36"),
    "hz": ("~中", b"~~~{VP~}"),
    "big5": ("中文", b"\xa4\xa4\xa4\xe5"),
    "big5hkscs": ("Ê\u0304Ê", b"\x88\x62\x88\x66"),
    "euc_kr": ("한똠", b"\xc7\xd1\xa4\xd4\xa4\xa8\xa4\xc7\xa4\xb1"),
    "cp949": ("똠", b"\x8c\x63"),
    "johab": ("한", b"\xd0\x65"),
    "shift_jis": ("日ｱ", b"\x93\xfa\xb1"),
    "cp932": ("①", b"\x87\x40"),
    "euc_jp": ("日é", b"\xc6\xfc\x8f\xab\xb1"),
    "euc_jis_2004": ("か\u309aか", b"\xa4\xf7\xa4\xab"),
    "iso2022_kr": ("한", b"\x1b$)C\x0eGQ\x0f"),
    "iso2022_jp": ("日¥", b"\x1b$BF|\x1b(J\\\x1b(B"),
    "iso2022_jp_2004": ("か\u309aか", b"\x1b$(Q$w\x1b$B$+\x1b(B"),
}

for name, (sample, encoded) in KNOWN.items():
    assert sample.encode(name) == encoded and encoded.decode(name) == sample, name
    for _ in range(20):
        text = "".join(random.choices([sample, "a", "\n"], k=8))
        data = text.encode(name)
        assert b"".join(codecs.iterencode(text, name)) == data, (name, text)
        assert "".join(codecs.iterdecode((bytes([byte]) for byte in data), name)) == text, (name, text)
        reader = codecs.getreader(name)(io.BytesIO(data))
        assert "".join(iter(lambda: reader.read(1), "")) == text, (name, text)
        assert isinstance(random.randbytes(12).decode(name, "replace"), str)

for data, reason in [(b"a\x93", "incomplete"), (b"a\x93\x20", "illegal")]:
    try:
        data.decode("shift_jis")
    except UnicodeDecodeError as error:
        assert (error.start, error.end, error.reason) == (1, 2, f"{reason} multibyte sequence")
    else:
        raise AssertionError(data)

assert "日한日".encode("iso2022_jp", "replace") == b"\x1b$BF|\x1b(B?\x1b$BF|\x1b(B"
assert b"\x1b.F\x1bNa".decode("iso2022_jp_2") == "α"
assert eval("# coding: euc_jp\n'日本'".encode("euc_jp")) == "日本"
