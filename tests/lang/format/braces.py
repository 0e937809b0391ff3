from _support import message

assert "{{{}}} {!r:>5} {:{}.{}f}".format(1, "a", 2.5, 6, 2) == "{1}   'a'   2.50"
assert "{0[k][1]} {0[}]} {x.real}".format({"k": "ab", "}": 2}, x=3) == "b 2 3"
assert "{a:😀^4}".format_map({"a": "b"}) == "😀b😀😀"
assert format("abc", "05.2") == "ab000"
assert message(ValueError, format, 0, "\0") == "Unknown format code '\\x0' for object of type 'int'"

for template, expected in {
    "{": "Single '{' encountered in format string",
    "{0": "expected '}' before end of string",
    "{0}{}": "cannot switch from manual field specification to automatic field numbering",
    "{0!x}": "Unknown conversion specifier x",
    "{0:{0:{0}}}": "Max string recursion exceeded",
    "{0:+}": "Sign not allowed in string format specifier",
    "{0:,}": "Cannot specify ',' with 's'.",
    "{0:ab}": "Invalid format specifier 'ab' for object of type 'str'",
}.items():
    assert message(ValueError, lambda template=template: template.format("a")) == expected
