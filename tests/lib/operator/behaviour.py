import operator

assert operator.itemgetter(1, slice(1))("ab") == ("b", "a")
assert operator.attrgetter("imag", "real.real")(2 + 3j) == (3, 2)
split = operator.methodcaller("split", ",", maxsplit=1)
assert split("a,b,c") == ["a", "b,c"]
assert repr(split) == "operator.methodcaller('split', ',', maxsplit=1)"
items = [1]
assert operator.iconcat(items, (2,)) is items
assert (operator.indexOf(items, 2), operator.countOf(items, 2.0), operator.length_hint(iter(items))) == (1, 1, 2)
