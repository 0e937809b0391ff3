"""The native short cut of `re.compile` takes ordinary patterns, and they mean what they do to `re`'s own compiler."""

import _sre
import re
import sys
import warnings

from _support import chooser

warnings.simplefilter("error")
below = chooser(3)
LETTERS = "aAbkKsSiI_1 \n-éÉßſ\u212a\u0130\u0131ĀāσςΣ\U00010400\U00010428"
ATOMS = [*LETTERS, ".", r"\w", r"\W", r"\d", r"\s", r"\S", r"\x41", r"\u017f", r"\141", r"\0", r"\.", r"\1", "{", "(?P=n)"]
MEMBERS = [*LETTERS, "a-z", "A-b", r"\x80-\xff", "Ā-ſ", r"\U00010400-\U00010427", r"\w", r"\W", r"\b", "]", "^", "&"]
OPENERS = "( ( (?: (?: (?> (?= (?! (?<= (?<! (?P<n> (?i: (?-i: (?a: (?u: (?s: (?m: (?x: (?ai-s:".split()
REPEATS = ["", "", "", "", "*", "+", "?", "*?", "+?", "++", "{2}", "{,2}", "{1,}", "{1,2}?", "{}", " *", "(?#)+"]


def pick(choices):
    return choices[below(len(choices))]


def several(make, most, between=""):
    return between.join(make() for _ in range(1 + below(most)))


def item(depth):
    match below(8):
        case 0:
            return pick(["^", "$", r"\A", r"\Z", r"\b", r"\B", "#\n", ""])
        case 1 | 2:
            return "[" + pick(["", "", "^"]) + several(lambda: pick(MEMBERS), 6) + "]" + pick(REPEATS)
        case 3 | 4 if depth:
            return pick(OPENERS) + alternatives(depth - 1) + ")" + pick(REPEATS)
    return pick(ATOMS) + pick(REPEATS)


def alternatives(depth):
    return several(lambda: several(lambda: item(depth), 2), 3, "|")


def native(source, flags=0):
    return _sre._compile_plain(source, int(flags), re._casefix._EXTRA_CASES)


def usual(source, flags=0):
    return re._compiler.compile(re._parser.parse(source, int(flags)), int(flags))


def meaning(pattern, subjects):
    matches = [[(it.regs, it.lastindex, it.lastgroup) for it in pattern.finditer(subject)] for subject in subjects]
    return pattern.flags, pattern.groups, pattern.groupindex, matches


rounds, taken = int(sys.argv[1]) if sys.argv[1:] else 150, 0
for _ in range(rounds):
    source = pick(["", "", "(?i)", "(?x)", "(?a)(?s)"]) + alternatives(2)
    flags = pick([0, 0, re.I, re.I | re.A, re.M | re.S, re.X, re.U])
    subjects = [several(lambda: pick(LETTERS), 8) for _ in range(6)]
    if below(4) == 0:
        source, subjects = source.encode(), [subject.encode()[:8] for subject in subjects]
    if pattern := native(source, flags):
        taken += 1
        assert meaning(pattern, subjects) == meaning(usual(source, flags), subjects), (source, flags, subjects)
assert taken > rounds / 4, taken

# What `re` refuses or warns of is left to it.
for source in "( ) [ * a** ^* [b-a] [[a] [a&&b] [\\d-z] \\ \\q \\1 (a\\1) \\400 \\x1 a{2,1} a{4294967295}".split():
    assert native(source) is None, source
for source in "(?<=a*) (?P<1>) (?P<a>)(?P<a>) (?P=a) a(?i) (?au) (?-a:) (?i-i:) (?-:) (?#".split():
    assert native(source) is None, source
assert native(b"(?u)") is native("(?a)", re.U) is native("a", re.DEBUG) is native("(" * 99 + ")" * 99) is None

# Alternatives that overlap leave the machine no choices to go back through.
assert native(r"(?:\w|\d)*!").match("1" * 100) is native(r"(?:a\w|a\d)*!").match("a1" * 100) is None

# A pattern is the same whichever way it was made.
sys.setprofile(lambda *event: None)
assert native("a|b") is None
slowly_made = re._compiler.compile("a|b")
sys.setprofile(None)
assert slowly_made == native("a|b") != native("a|c") and hash(slowly_made) == hash(native("a|b"))

# A program's own parser is used.
re._parser.parse = lambda source, flags, parse=re._parser.parse: parse(source.replace("~", "a"), flags)
assert re.fullmatch("~+", "aa")
