assert int(" -0x_fF ", 0) == -255
assert int("0b1", 16) == 0xB1
assert int("0_0", 0) == 0
assert int("\N{ARABIC-INDIC DIGIT SEVEN}\N{EM SPACE}") == 7
assert int(memoryview(b"x12")[1:]) == 12

for text, base in [("", 10), ("1_", 10), ("_1", 10), ("1__0", 10), ("010", 0), ("0x", 0), ("- 1", 10), ("2", 2)]:
    try:
        int(text, base)
    except ValueError as error:
        assert str(error) == f"invalid literal for int() with base {base}: {text!r}"
    else:
        raise AssertionError(text)

try:
    int("1" * 4301)
except ValueError as error:
    assert "value has 4301 digits" in str(error)
else:
    raise AssertionError("the limit on digits was ignored")
