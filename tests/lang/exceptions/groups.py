from _support import chooser

CLASSES = (KeyError, ValueError, TypeError)
below = chooser(7)


def random_tree(depth):
    if depth == 0 or below(3) == 0:
        return CLASSES[below(3)](below(100))
    return ExceptionGroup("group", [random_tree(depth - 1) for _ in range(1 + below(3))])


def leaves(error):
    if isinstance(error, BaseExceptionGroup):
        return [leaf for member in error.exceptions for leaf in leaves(member)]
    return [] if error is None else [error]


for _ in range(100):
    group = ExceptionGroup("top", [random_tree(3)])
    keys = [leaf for leaf in leaves(group) if type(leaf) is KeyError]
    others = [leaf for leaf in leaves(group) if type(leaf) is not KeyError]
    assert [leaves(part) for part in group.split(KeyError)] == [keys, others]

    handled = escaped = None
    try:
        try:
            raise group
        except* KeyError as part:
            handled = part
        except* ValueError:
            raise
    except ExceptionGroup as rest:
        escaped = rest
    assert (leaves(handled), leaves(escaped)) == (keys, others)

assert type(BaseExceptionGroup("", [ValueError()])) is ExceptionGroup
assert type(BaseExceptionGroup("", [KeyboardInterrupt()])) is BaseExceptionGroup
