from _support import message

assert "%5s|%-5s|%.2s|%c%c|%%" % ("a", "b", "xyz", "é", 0x1F600) == "    a|b    |xy|é😀|%"
assert "%+05d|% d|%.3d|%-#6x|%#06X|%#o" % (-3, 4, 5, 255, 255, 8) == "-0003| 4|005|0xff  |0X00FF|0o10"
assert "%d %x" % (2.9, -(2**70)) == "2 -400000000000000000"
assert "%08.2f|%e|%#g" % (-1.5, 1e10, 1) == "-0001.50|1.000000e+10|1.00000"
assert "%*s|%.*s" % (-3, "a", 1, "bc") == "a  |b"
assert "%(a(b))s" % {"a(b)": (1,)} == "(1,)"
assert b"%b %s %a %c" % (b"x", bytearray(b"y"), "é", 65) == b"x y '\\xe9' A"

assert message(TypeError, lambda: "%s %s" % "a") == "not enough arguments for format string"
assert message(TypeError, lambda: "" % 1) == "not all arguments converted during string formatting"
assert message(TypeError, lambda: "%x" % 1.0) == "%x format: an integer is required, not float"
assert message(ValueError, lambda: "a%y" % 1) == "unsupported format character 'y' (0x79) at index 2"
