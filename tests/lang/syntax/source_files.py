def value_of(source):
    namespace = {}
    exec(compile(source, "<test>", "exec"), namespace)
    return namespace["x"]


def complaint(source):
    try:
        compile(source, "<test>", "exec")
    except SyntaxError as error:
        return error.msg, error.lineno


assert value_of(b"\xef\xbb\xbfif 1:\r\n\tx = '''a\r\nb'''") == "a\nb"
assert value_of(b"# coding: latin-1\rx = '\xe9'") == "é"
assert value_of("# coding: latin-1\nx = 'é'") == "é"
assert value_of(memoryview(b"x = 12")[:5]) == 1
assert value_of("\N{FULLWIDTH LATIN SMALL LETTER X} = 3") == 3
assert value_of(r"x = '\ud83d' '\ude00'") == "\ud83d\ude00"

assert complaint(b"# coding: nonesuch\n") == ("unknown encoding: nonesuch", 0)
assert complaint(b"\xef\xbb\xbf# coding: ascii\n") == ("encoding problem: ascii with BOM", 1)
assert complaint("x = 1\0") == ("source code string cannot contain null bytes", None)
message, line = complaint(b"x = 1\ny = '\xff'")
assert message.startswith("Non-UTF-8 code starting with '\\xff'") and line == 2
