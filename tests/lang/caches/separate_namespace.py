"""Code that runs with locals of its own finds each name where it is now, whatever it found before."""

import builtins

READ = compile("len", "", "eval")
COUNT = compile("for step in range(20):\n    total = total + step", "", "exec")


class Defaulting(dict):
    def __missing__(self, name):
        return "missing " + name


class Alias:
    def __hash__(self):
        return hash("len")

    def __eq__(self, other):
        return other == "len"


for _ in range(5):
    assert eval(READ, {}, {}) is builtins.len
    assert eval(READ, {"len": "global"}, {}) == "global"
    assert eval(READ, {"len": "global"}, {"len": "local"}) == "local"
    assert eval(READ, {"len": "only"}) == "only"
    assert eval(READ, {}, Defaulting()) == "missing len"
    assert eval(READ, {}, {Alias(): "aliased local"}) == "aliased local"
    assert eval(READ, {Alias(): "aliased global"}, {}) == "aliased global"
    assert eval(READ, {"__builtins__": Defaulting()}, {}) == "missing len"
    try:
        eval(READ, {"__builtins__": {}}, {})
    except NameError as error:
        assert error.name == "len"
    else:
        raise AssertionError("len was found")

    outer, inner = {"total": 1}, {}
    exec(COUNT, outer, inner)
    assert (outer["total"], inner) == (1, {"step": 19, "total": 191})
    exec(COUNT, outer)
    assert outer["total"] == 191
