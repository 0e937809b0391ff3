from unittest import TestCase
from xml.parsers import expat

parser = expat.ParserCreate()
parser.StartElementHandler = lambda *_: parser.Parse("<b/>")
TestCase().assertRaises(RuntimeError, parser.Parse, "<a/>")
