width, name = 5, "é"
template = t"a{name!r:>{width}}{ width = }" t"b"
assert template.strings == ("a", " width = ", "b")
assert [(it.value, it.conversion, it.format_spec) for it in template.interpolations] == [("é", "r", ">5"), (5, "r", "")]
assert template.interpolations[0].expression == "name"
assert (t"a{1}b" + t"c{2}").strings == ("a", "bc", "")
assert [type(part).__name__ for part in t"{1}{2}c"] == ["Interpolation", "Interpolation", "str"]
assert f"{name = !s:>{width}}{{}}{f'{width:{"0"}2}'}" == "name =     é{}05"
