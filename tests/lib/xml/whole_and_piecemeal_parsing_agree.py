import io
import random
import sys
import xml.etree.ElementTree as ET

chance = random.Random(7)
DOCUMENT = """<?xml version="1.0" encoding="UTF-8" standalone='no'?>\r\n<!-- c -->
<a xmlns="urn:d" xmlns:p='urn:p' k=" 1\t\r\n&#10;&lt;'" p:k="\xe9"> t\r\n&amp;&#x20AC;]<b-1 xmlns="" xml:lang="x"/>u<!--\xe9-->v
<p:c xmlns:q="urn:q" q:k = "2" p:k="3"><![CDATA[<&]\r]]>\U0001f600</p:c ></a>\n""".encode()
INSERTS = [
    *(bytes([byte]) for byte in b"<>&;\"'=:/!?-]#x01 \r\n\tapq}\x00\x01\x7f\x80\xc3\xef"),
    *b"]]>|--|<!---->|<![CDATA[]]>|<?p?>|<a/>|</a>|xmlns|xml|&#0;|&#xD800;|&#xFFFE;|&e;|\xef\xbf\xbf|\xef\xbb\xbf".split(b"|"),
    *b" k='0'| xmlns:p='urn:q'| xmlns:z=''| xmlns='http://www.w3.org/XML/1998/namespace'|".split(b"|"),
]


def piecemeal(*pieces):
    parser = ET.XMLParser()
    for piece in pieces:
        parser.feed(piece)
    return parser.close()


def outcome(parse, *arguments):
    try:
        return [(it.tag, it.items(), it.text, it.tail, len(it)) for it in parse(*arguments).iter()]
    except ET.ParseError as error:
        return error.code
    except (LookupError, ValueError) as error:
        return str(error)


for _ in range(int(sys.argv[1]) if sys.argv[1:] else 3000):
    document = DOCUMENT
    for _ in range(chance.randrange(3)):
        at = chance.randrange(len(document) + 1)
        document = document[:at] + chance.choice(INSERTS) + document[at + chance.choice([0, 0, 1, 4]) :]
    expected = outcome(piecemeal, b"", document)
    assert outcome(ET.fromstring, document) == outcome(ET.parse, io.BytesIO(document)) == expected, document

for more in (b" <!-- c -->", b"<a/>", b"x"):
    assert outcome(piecemeal, DOCUMENT, more) == outcome(piecemeal, b"", DOCUMENT + more)

# A file is read in several pieces, and what is unusual may come in the last.
body = DOCUMENT.partition(b"?>")[2] * 1000
for ending in (b"</r>", b"<?p?></r>", b"</s>", b"x" * 400_000 + b"</r>"):
    document = b"<r>" + body + ending
    expected = outcome(piecemeal, b"", document)
    assert outcome(ET.parse, io.BytesIO(document)) == outcome(ET.parse, io.StringIO(document.decode())) == expected
