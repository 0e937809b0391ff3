import copy
import pickle
import random
import xml.etree.ElementTree as ET

chance = random.Random(2)


class Custom(ET.Element):
    """Takes the general path through the serializer."""


def text():
    return "".join(chance.choices("a &<>\"'\t\n\xe9\u20ac\U0001f600", k=chance.randrange(6)))


def name():
    return chance.choice(["", "", "{urn:a}", "{urn:b&}", "{http://www.w3.org/XML/1998/namespace}"]) + chance.choice("xyz")


def tree(depth):
    element = ET.Element(name(), {name(): text() for _ in range(chance.randrange(3))})
    element.text = text() or None
    for _ in range(chance.randrange(4) if depth else 0):
        element.append(chance.choice([tree(depth - 1)] * 4 + [ET.Comment("c<"), ET.PI("p", "q")]))
        element[-1].tail = text() or None
    return element


def contents(element):
    return element.tag, element.attrib, element.text, element.tail, [contents(child) for child in element]


for _ in range(150):
    root = tree(3)
    twin = Custom(root.tag, root.attrib)
    twin.text, twin[:] = root.text, root
    options = {"encoding": chance.choice(["unicode", "utf-8", "us-ascii"]), "short_empty_elements": chance.random() < 0.5}
    document = ET.tostring(root, **options)
    assert document == ET.tostring(twin, **options)
    parser = ET.XMLParser(target=ET.TreeBuilder(insert_comments=True, insert_pis=True))
    cut = chance.randrange(len(document))
    parser.feed(document[:cut])
    parser.feed(document[cut:])
    for other in (parser.close(), copy.deepcopy(root), pickle.loads(pickle.dumps(root))):
        assert contents(other) == contents(root)
    assert list(twin) == [twin[index] for index in range(len(twin))]

assert ET.tostring(ET.Element("{urn:a}x"), default_namespace="urn:a") == b'<x xmlns="urn:a" />'
assert not hasattr(ET.Element, "__iter__")
