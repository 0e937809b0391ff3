assert str(ValueError()) == "" and str(ValueError("a")) == "a" and str(ValueError("a", 1)) == "('a', 1)"
assert repr(ValueError("a")) == "ValueError('a')" and repr(ValueError()) == "ValueError()"
assert str(KeyError("")) == "''"
assert str(ValueError("\udc80")) == "\udc80"
assert StopIteration(1, 2).value == 1 and StopIteration().value is None
assert SystemExit().code is None and SystemExit(1, 2).code == (1, 2)
assert ImportError("m", name="n").__reduce__() == (ImportError, ("m",), {"name": "n"})
assert AttributeError(name="n", obj=1).obj == 1

error = SyntaxError("bad", ("dir/file.py", 3, 4, "text"))
assert str(error) == "bad (file.py, line 3)" and error.end_lineno is None

error = UnicodeDecodeError("ascii", bytearray(b"a\xff"), 1, 2, "why")
assert error.object == b"a\xff"
assert str(error) == "'ascii' codec can't decode byte 0xff in position 1: why"
error.end = 9
assert str(error) == "'ascii' codec can't decode bytes in position 1-8: why"


class Both(ValueError, AttributeError):
    """Takes __new__ from its first base and its layout from its second."""


both = Both("a")
both.name = "n"
assert (both.args, both.name, both.obj) == (("a",), "n", None)
