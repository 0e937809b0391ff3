import io
import json
from unittest import TestCase, mock

check = TestCase()

for document, message, position in [
    ('"\\u12g4"', "Invalid \\uXXXX escape", 2),
    ('{"a": 1,}', "Illegal trailing comma before end of object", 7),
    ("[1 2]", "Expecting ',' delimiter", 3),
    ('["a', "Unterminated string starting at", 1),
]:
    with check.assertRaises(json.JSONDecodeError) as caught:
        json.loads(document)
    assert (caught.exception.msg, caught.exception.pos) == (message, position)

check.assertRaises(RecursionError, json.loads, "[" * 1_000_000)
assert json.loads(b'\xef\xbb\xbf{"a":\r\n\t1}') == {"a": 1}

cycle = [1]
cycle.append(cycle)
file = io.StringIO()
check.assertRaisesRegex(ValueError, "Circular", json.dump, cycle, file)
assert file.getvalue() == "[1, "

file = io.StringIO()
with mock.patch.object(json.encoder, "encode_basestring_ascii", str.upper):
    json.dump(["a"], file)
assert file.getvalue() == "[A]"
