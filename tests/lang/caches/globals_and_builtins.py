import builtins


def measure():
    return len("abc")


assert [measure() for _ in range(2000)][-1] == 3
globals()["len"] = lambda _: "global"
assert measure() == "global"
del globals()["len"]
original, builtins.len = len, lambda _: "replaced"
assert measure() == "replaced"
builtins.len = original
assert type(measure)(measure.__code__, {"len": lambda _: "elsewhere"})() == "elsewhere"
assert measure() == 3
