import warnings


def shown(action, issue):
    with warnings.catch_warnings(record=True) as log:
        warnings.simplefilter(action)
        issue()
    return log


def twice_from_two_lines():
    for _ in range(2):
        warnings.warn("same")
        warnings.warn("same")


counts = {action: len(shown(action, twice_from_two_lines)) for action in ("always", "default", "module", "once", "ignore")}
assert counts == {"always": 4, "default": 2, "module": 1, "once": 1, "ignore": 0}

(record,) = shown("always", lambda: warnings.warn(FutureWarning("up"), stacklevel=2))
assert (record.category, record.lineno) == (FutureWarning, shown.__code__.co_firstlineno + 3)

(record,) = shown("always", lambda: compile("\n'\\d'", "name.py", "exec"))
assert (record.category, record.filename, record.lineno) == (SyntaxWarning, "name.py", 2)

try:
    shown("error", lambda: compile("x = '\\d'", "name.py", "exec"))
except SyntaxError as error:
    assert error.offset == 6
else:
    raise AssertionError("the warning did not become an error")
