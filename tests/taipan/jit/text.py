"""Indexing and comparing strings of every width, in and out of range."""
import random

SOURCE = """
def scan(text, index):
    try:
        character = text[index]
    except IndexError:
        return None
    return character, character == '"', 'a' != character
"""


class Text(str):
    pass


chooser = random.Random(3)
for alphabet in 'a"b', 'a"é', 'a"ĢĀš', 'a"😀':
    for low, high in (0, 5), (-6, 5), (0, 6), (-8, 8):
        exec(SOURCE)
        texts = ["".join(chooser.choices(alphabet, k=6)) for _ in range(4)]
        for n in range(4000):
            text, index = texts[n % 4], chooser.randint(low, high)
            character = list(text)[index] if -6 <= index < 6 else None
            assert scan(text, index) == (character and (character, ord(character) == 34, ord(character) != 97))
        assert scan(Text("a"), 0) == ("a", False, False)
