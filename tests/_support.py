"""What scripts of any subject need. A folder whose scripts import it has a link to it, so that each runs as it stands."""


def failure(function, *args, **keywords):
    """The exception that the call raises."""
    try:
        function(*args, **keywords)
    except Exception as error:
        return error
    raise AssertionError(f"{function} raised nothing")


def message(kind, function, /, *args, **keywords):
    """The text of the exception that the call raises, which must be of that kind."""
    try:
        function(*args, **keywords)
    except kind as error:
        return str(error)
    raise AssertionError(f"{function} did not raise {kind}")


def numbers(seed):
    """Numbers of 31 bits that look random, and need no import."""
    while True:
        seed = (seed * 6364136223846793005 + 1442695040888963407) % 2**64
        yield seed >> 33


def chooser(seed):
    """A function that gives a number below its argument."""
    source = numbers(seed)
    return lambda bound: next(source) % bound
