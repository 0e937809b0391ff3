"""Arguments reach *args, keyword-only parameters and **kwargs as they do in the interpreter."""
import random
import re

from _warm import failure, warm

SIGNATURES = ["a, b=2", "a, /, **kw", "a=1, *args, c=3, **kw", "*, a, c=5", "*args", "a, b=0, *, c, **kw"]
chooser = random.Random(5)


def outcome(call):
    try:
        return call()
    except TypeError as error:
        return str(error)


calls = []
for _ in range(60):
    signature = chooser.choice(SIGNATURES)
    names = "".join(name + "," for name in re.findall("[a-z]+", signature))
    padding = "    pad = 0\n" * chooser.choice([0, 130])
    kind = chooser.choice(["return", "yield"])
    arguments = [str(n) for n in range(chooser.randrange(3))] + [f"{name}=[{name!r}]" for name in chooser.sample("abcd", chooser.randrange(3))]
    space = {}
    exec(f"def f({signature}):\n{padding}    {kind} ({names})\ndef call(): return tuple(f({', '.join(arguments)}))", space)
    calls.append((space["call"], repr(outcome(space["call"]))))

for call, expected in calls:
    for _ in range(2600):
        result = outcome(call)
    assert repr(result) == expected, (result, expected)


def collect(**keywords):
    keywords["seen"] = len(keywords)
    return keywords


def work():
    assert list(collect(b=1, a=2).items()) == [("b", 1), ("a", 2), ("seen", 2)]
    assert "positional" in str(failure(lambda: collect(1, b=1)))


warm(work)


def forward(target, *args, **keywords):
    return target(*args, **keywords)


def spread(mapping):
    return collect(**mapping)


def forwarding():
    mapping = {"a": 1}
    assert spread(mapping) == {"a": 1, "seen": 1} and mapping == {"a": 1}
    assert list(map(forward, [collect])) == [{"seen": 0}]
    assert forward(dict, [(1, 2)], b=3) == {1: 2, "b": 3}


warm(forwarding)
assert str(failure(spread, {1: 2})) == "keywords must be strings"
assert "must be a mapping" in str(failure(spread, 1))


def adder(first, second):
    def add(a, b=first, c=second):
        return a + b + c

    return add


def apply(function):
    return function(1), function(1, c=0)


adders = [adder(n, 10 * n) for n in range(3)]
warm(lambda: [apply(add) for add in adders])
assert [apply(add) for add in adders] == [(1, 1), (12, 2), (23, 3)]
adders[0].__defaults__, adders[1].__defaults__, adders[2].__defaults__ = (7, 8, 9, 100), (5,), None
assert apply(adders[0]) == (110, 10)
assert "missing 1" in str(failure(apply, adders[1])) and "missing 2" in str(failure(apply, adders[2]))
