import abc


class Wanted(abc.ABC):
    pass


def is_wanted(value):
    return type(value) is Wanted


# So many classes that compiled code cannot test for each.
values = [Wanted(), type("Other", (), {})(), 1, "", 2.5, [], {}, ()]
assert sum(is_wanted(value) for _ in range(5000) for value in values) == 5000
