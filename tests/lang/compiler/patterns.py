class Point:
    __match_args__ = ("x", "y")

    def __init__(self, x, y):
        self.x, self.y = x, y


def classify(subject):
    match subject:
        case [0, a, b, c] | [c, 1, a, b] | [b, c, 2, a]:
            return a, b, c
        case [first, *_, -1]:
            return first
        case [*most, "end"]:
            return most
        case {"key": (1 | 2) as value, **rest}:
            return value, rest
        case Point(x, y=[y]) if x < y:
            return x + y
        case None:
            return "none"
        case _:
            return "other"


assert classify([0, 7, 8, 9]) == classify([9, 1, 7, 8]) == classify([8, 9, 2, 7]) == (7, 8, 9)
assert classify((5, 6, -1)) == 5
assert classify([1, "end"]) == [1]
assert classify({"key": 2, "more": 3}) == (2, {"more": 3})
assert classify(Point(1, [2])) == 3
assert classify(None) == "none"
assert classify(Point(2, [1])) == classify("end") == classify({"key": 3}) == "other"
