import xml.etree.ElementTree as ET
from unittest import TestCase
from xml.parsers import expat

check = TestCase()

events = []
parser = expat.ParserCreate(namespace_separator=" ")
parser.buffer_text = True
parser.StartElementHandler = lambda *event: events.append(event)
parser.CharacterDataHandler = events.append
parser.Parse(b'<?xml version="1.0" encoding="cp1251"?>\r\n<a xmlns="u" k="v">\xe4&amp;\r\n</a>', True)
assert events == [("u a", {"k": "v"}), "\u0434&\n"]

parser = expat.ParserCreate()
parser.EndElementHandler = lambda name: 1 / 0
check.assertRaises(ZeroDivisionError, parser.Parse, "<a/>")

with check.assertRaises(ET.ParseError) as caught:
    ET.fromstring("<a>\n<b></a>")
assert (caught.exception.code, caught.exception.position) == (expat.errors.codes["mismatched tag"], (2, 5))

deep = ET.fromstring(b"\xef\xbb\xbf" + b"<a>" * 50_000 + b"</a>" * 50_000)
assert sum(1 for _ in deep.iter()) == 50_000
check.assertRaises(RecursionError, ET.tostring, deep)
