import re

assert re.match(r"(?:(a)|b)*", "ab").groups() == ("a",)
assert re.match(r"(a*)*", "aa").span(1) == (2, 2)
assert re.match(r"(?:(a)b|ac)", "ac").lastindex is None
assert re.match(r"(?>a*)a", "aa") is None
assert re.match(r"(a)?(?(1)b|c)\1?", "aba").group() == "aba"
assert re.search(r"(?<=a)b(?<!cb)", "cbab").span() == (3, 4)
assert re.fullmatch(r"(?i)stra\u017f\u212a", "STRASK")
assert re.fullmatch(r"(?:a|b)*", "ab" * 100_000)

assert re.findall(r"|a", "a") == ["", "a", ""]
assert re.split(r"(,)|;", "a,b;c") == ["a", ",", "b", None, "c"]
assert re.sub(r"x*", "-", "axb") == "-a--b-"
assert re.subn(r"(?P<n>\d)", r"<\g<n>\n>", "a1\u01012") == ("a<1\n>\u0101<2\n>", 2)
assert re.sub(rb"a", lambda found: re.sub(rb".", b"b", found[0]), bytearray(b"cab")) == b"cbb"
assert [found.span() for found in re.compile("a").finditer("aaaa", 1, 3)] == [(1, 2), (2, 3)]
assert repr(re.compile("a", re.I | re.M)) == "re.compile('a', re.IGNORECASE|re.MULTILINE)"
