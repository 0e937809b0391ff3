"""Case follows Unicode 16 for str, and ASCII for bytes."""

assert "straße ﬁn".upper() == "STRASSE FIN"
assert "ǆungla ﬁn".title() == "ǅungla Fin"
assert "İ".lower() == "i\u0307" and "ẞ".casefold() == "ss" and "ÿµ".swapcase() == "ŸΜ"
assert "ΟΔΟΣ ΟΔΟΣ.Α Σ".lower() == "οδος οδοσ.α σ"
assert "\u1c89".lower() == "\u1c8a"
assert "ǅ".istitle() and not "ǅ".isupper() and not "a1B".istitle()
assert "²".isdigit() and not "²".isdecimal() and "½".isnumeric() and not "½".isdigit()

assert b"\xe9a".upper() == b"\xe9A" and not b"\xe9".isalpha() and b"\xc9a".islower()
assert "a\x1cb\x85c".split() == ["a", "b", "c"] and b"a\x1cb\x85c".split() == [b"a\x1cb\x85c"]
assert "a\vb\r\nc".splitlines(True) == ["a\v", "b\r\n", "c"] and b"a\vb\r\nc".splitlines() == [b"a\vb", b"c"]
