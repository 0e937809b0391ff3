from _weakref import getweakrefs, proxy, ref


class Thing:
    def __add__(self, other):
        return other


thing, calls = Thing(), []
older, newer = ref(thing, calls.append), ref(thing, calls.append)
stand_in, plain = proxy(thing), ref(thing)
assert plain is ref(thing) and stand_in is proxy(thing)
assert list(map(id, getweakrefs(thing))) == list(map(id, [plain, stand_in, newer, older]))
assert stand_in + 4 == 4 and hash(plain) == hash(thing)

ref(thing, lambda _: calls.append("a dropped reference has no callback"))
del thing
assert calls == [newer, older] and plain() is None and older.__callback__ is None
try:
    stand_in + 4
except ReferenceError:
    pass
else:
    raise AssertionError("a dead proxy worked")
