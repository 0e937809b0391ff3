import io
import tokenize

SOURCE = "if é:  # why\r\n\ts = '''a\nñ''' + f'{é!r:>{3}}x'\n\n1"
lines = SOURCE.splitlines(keepends=True) + [""]
tokens = list(tokenize.generate_tokens(io.StringIO(SOURCE, newline="").readline))
for token in tokens:
    (first, start), (last, end) = token.start, token.end
    before_last = "".join(lines[first - 1 : last - 1])
    assert (before_last + lines[last - 1][:end])[start:] == token.string, token
assert [tokenize.tok_name[token.type] for token in tokens[-5:]] == ["NL", "DEDENT", "NUMBER", "NEWLINE", "ENDMARKER"]

# No line is read before it is needed.
remaining = iter(["a\n", "b\n"])
assert next(tokenize.generate_tokens(remaining.__next__)).string == "a"
assert list(remaining) == ["b\n"]
