"""A subclass on the right goes first only if it has a reflected method of its own."""


class Base:
    def __add__(self, other):
        return "add"

    def __radd__(self, other):
        return "radd"

    def __lt__(self, other):
        return "lt"

    def __gt__(self, other):
        return "gt"

    def __rpow__(self, other, modulus=None):
        return ("rpow", modulus)


class Same(Base):
    pass


class Own(Base):
    def __radd__(self, other):
        return "own"


class Items(list):
    def __add__(self, other):
        return "new list"


assert (Base() + Same(), Base() + Own(), Own() + Base(), 1 + Base()) == ("add", "own", "add", "radd")
assert (Base() < Base(), Base() < Same(), 1 < Base()) == ("lt", "gt", "gt")
assert pow(2, Base(), 5) == ("rpow", 5) and [1] + Base() == "radd"
items = alias = Items()
items += [1]
assert items is alias and items == [1] and items + [2] == "new list"
