def message(call):
    try:
        call()
    except TypeError as error:
        return str(error).removeprefix("f() ")
    raise AssertionError("no error")


def f(a, b, /, c, d=4, *, e, size=6):
    return a, b, c, d, e, size


assert f(1, 2, 3, e=5) == (1, 2, 3, 4, 5, 6)
assert f(*[1, 2], **{"c": 3, "e": 5, "size": 0}) == (1, 2, 3, 4, 5, 0)
assert message(f) == "missing 3 required positional arguments: 'a', 'b', and 'c'"
assert message(lambda: f(1)) == "missing 2 required positional arguments: 'b' and 'c'"
assert message(lambda: f(1, 2, 3)) == "missing 1 required keyword-only argument: 'e'"
assert message(lambda: f(1, 2, 3, 4, 5)) == "takes from 3 to 4 positional arguments but 5 were given"
assert message(lambda: f(1, 2, 3, 4, 5, e=1)).endswith("(and 1 keyword-only argument) were given")
assert message(lambda: f(1, 2, 3, c=3)) == "got multiple values for argument 'c'"
assert message(lambda: f(a=1, b=2)) == "got some positional-only arguments passed as keyword arguments: 'a, b'"
assert message(lambda: f(1, 2, 3, sise=1)) == "got an unexpected keyword argument 'sise'. Did you mean 'size'?"
assert message(lambda: f(*1)) == "__main__.f() argument after * must be an iterable, not int"
assert message(lambda: f(**{1: 2})) == "keywords must be strings"
assert message(lambda: f(e=1, **{"e": 2})) == "__main__.f() got multiple values for keyword argument 'e'"
