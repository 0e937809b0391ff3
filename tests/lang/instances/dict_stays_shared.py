"""A __dict__ that something holds goes on being the instance's, however often the attributes are used."""


class Point:
    def __init__(self):
        self.x = 0


def count(point):
    for _ in range(3000):
        point.x += 1


point = Point()
held = vars(point)
count(point)
assert held == {"x": 3000} and vars(point) is held

del held
vars(point)["y"] = 1
count(point)
assert vars(point) == {"x": 6000, "y": 1}

vars(point)[1] = "not a name"
count(point)
assert vars(point) == {"x": 9000, "y": 1, 1: "not a name"}

first, second = Point(), Point()
second.__dict__ = first.__dict__
count(first)
count(second)
assert first.x == second.x == 6000

point = Point()
identity = id(vars(point))
count(point)
others = [{} for _ in range(10)]
assert id(vars(point)) == identity

point = Point()
values = vars(point).values()
count(point)
assert list(values) == [3000]
