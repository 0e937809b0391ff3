import re

from _support import chooser


below = chooser(1)


def pick(choices):
    return choices[below(len(choices))]


def atom(depth):
    if depth == 0 or below(2):
        return pick(["a", "b", "ab", ".", "[ab]", "[^a]", r"\w", "\u0101"])
    return pick(["(", "(?:", "(?>"]) + "|".join(sequence(depth - 1) for _ in range(1 + below(2))) + ")"


def sequence(depth):
    repeats = ["", "", "*", "+", "?", "*?", "+?", "{2}", "{1,2}"]
    return "".join(atom(depth) + pick(repeats) + pick(["", "", "", r"\b", "(?!a)", "$"]) for _ in range(1 + below(2)))


# A search skips ahead by what it has worked out about the pattern; matching at each position in turn does not.
for _ in range(60):
    pattern = re.compile(sequence(2))
    for _ in range(6):
        text = "".join(pick("aaabb \n\u0101") for _ in range(below(12)))
        found = pattern.search(text)
        expected = next(filter(None, (pattern.match(text, at) for at in range(len(text) + 1))), None)
        assert (found and found.regs) == (expected and expected.regs), (pattern, text)
