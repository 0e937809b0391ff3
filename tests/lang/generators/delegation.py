def inner(log):
    try:
        while True:
            try:
                log.append((yield "ready"))
            except KeyError:
                return "caught"
    finally:
        log.append("inner ends")


def outer(log):
    log.append((yield from inner(log)))
    yield "outer"


log = []
generator = outer(log)
assert next(generator) == generator.send(1) == "ready"
assert generator.gi_yieldfrom.__name__ == "inner"
assert generator.throw(KeyError()) == "outer"
assert generator.gi_yieldfrom is None
assert log == [1, "inner ends", "caught"]

log = []
generator = outer(log)
next(generator)
del generator
assert log == ["inner ends"]
