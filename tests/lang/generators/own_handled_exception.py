import sys


def handling():
    try:
        raise KeyError
    except KeyError:
        while True:
            yield type(sys.exception())


generator = handling()
assert next(generator) is KeyError and sys.exception() is None
try:
    raise ValueError
except ValueError:
    assert next(generator) is KeyError and type(sys.exception()) is ValueError
try:
    generator.throw(IndexError)
except IndexError as error:
    assert type(error.__context__) is KeyError
assert generator.gi_frame is None
