def caught(action):
    try:
        action()
    except BaseException as error:
        return error


def raise_while_handling(handled, raised):
    try:
        raise handled
    except BaseException:
        raise raised


first, second = KeyError(), ValueError()
assert caught(lambda: raise_while_handling(first, second)).__context__ is first

# Raising an exception that is already in the chain cuts the link that would close a cycle.
caught(lambda: raise_while_handling(second, first))
assert first.__context__ is second and second.__context__ is None

# A cycle made by hand does not keep a raise from finishing.
first.__context__, second.__context__ = second, first
assert caught(lambda: raise_while_handling(first, TypeError())).__context__ is first


def raise_from_class():
    raise ValueError from KeyError


error = caught(raise_from_class)
assert type(error.__cause__) is KeyError and error.__suppress_context__
assert error.__traceback__.tb_next.tb_lineno == raise_from_class.__code__.co_firstlineno + 1
