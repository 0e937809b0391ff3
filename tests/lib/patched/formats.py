"""What the packed Lib gets wrong without its patches."""
import gettext
import plistlib
import stringprep
import tarfile
from xml.etree import ElementTree

assert gettext.c2py("!n + 1")(0) == 2
assert plistlib.loads(plistlib.dumps({"b": 1, 2: 2, "a": 3}, skipkeys=True)) == {"a": 3, "b": 1}
assert [stringprep.map_table_b3(letter) for letter in "A\u10a0"] == ["a", "\u10a0"]
assert tarfile.data_filter(tarfile.TarInfo("../outside/../inside/a"), "/inside").name == "../inside/a"

tree = ElementTree.Element("a")
tree.text = "\xa0"
ElementTree.SubElement(tree, "b")
ElementTree.indent(tree)
assert tree.text == "\xa0"
