import codecs

from _support import message


for handler, expected in {
    "ignore": b"ab",
    "replace": b"a??b",
    "xmlcharrefreplace": b"a&#233;&#8364;b",
    "backslashreplace": rb"a\xe9\u20acb",
    "namereplace": rb"a\N{LATIN SMALL LETTER E WITH ACUTE}\N{EURO SIGN}b",
}.items():
    assert "aé€b".encode("ascii", handler) == expected
    codecs.register_error("same", codecs.lookup_error(handler))
    assert "aé€b".encode("ascii", "same") == expected

assert b"\xf0\x9f\x98a\xff".decode("utf-8", "replace") == "\ufffda\ufffd"
assert "\ud800".encode("utf-16-be", "surrogatepass") == b"\xd8\0"
assert message(UnicodeDecodeError, b"a\xe2\x82".decode) == (
    "'utf-8' codec can't decode bytes in position 1-2: unexpected end of data"
)
assert "position 1:" in message(UnicodeEncodeError, lambda: "\udc80\ud800".encode("utf-8", "surrogateescape"))


def swap_input(error):
    error.object = b"other"
    return "<", -3


codecs.register_error("swap", swap_input)
assert b"a\xff".decode("ascii", "swap") == "a<her"
codecs.register_error("far", lambda error: ("", 9))
assert message(IndexError, lambda: "é".encode("ascii", "far")) == "position 9 from error handler out of bounds"
