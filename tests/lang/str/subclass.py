"""An instance of a subclass has attributes of its own, and methods give plain strings."""

import sys


class Tagged(str):
    __slots__ = ("tag",)


for text in "", "a", "ascii", "é", "Жук", "😀" * 200:
    tagged = Tagged(text)
    tagged.tag = text
    assert tagged == text == tagged.tag and hash(tagged) == hash(text) and tagged.encode() == text.encode()
    for result in tagged[:], tagged + "", tagged * 1, tagged.strip(), str(tagged), "".join([tagged]), f"{tagged}":
        assert type(result) is str and result == text

assert sys.intern("".join(["in", "terned"])) is sys.intern("".join(["inter", "ned"]))
