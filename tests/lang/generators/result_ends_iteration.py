def counting():
    yield 1
    return "result"


assert list(counting()) == [*counting()] == [item for item in counting()] == [sum(counting())] == [1]
generator = counting()
assert next(generator) == 1
try:
    next(generator)
except StopIteration as stop:
    assert stop.value == "result"
else:
    raise AssertionError("no StopIteration")
