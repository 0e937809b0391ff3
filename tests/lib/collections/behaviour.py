from collections import Counter, OrderedDict, defaultdict, deque, namedtuple

for limit in (None, 0, 2, 7):
    for times in range(4):
        assert deque("abc", limit) * times == deque(list(deque("abc", limit)) * times, limit)

queue = deque(range(5), maxlen=5)
queue.rotate(-7)
queue.appendleft(9)
assert repr(queue) == "deque([9, 2, 3, 4, 0], maxlen=5)"

for container, change in ((queue, queue.pop), (table := OrderedDict(a=1, b=2), lambda: table.move_to_end("a"))):
    walk = iter(container)
    change()
    try:
        next(walk)
    except RuntimeError as error:
        assert str(error) == f"{type(container).__name__} mutated during iteration"
    else:
        raise AssertionError("the change went unnoticed")

assert OrderedDict(a=1, b=2) != table == {"a": 1, "b": 2}
groups = defaultdict(list)
groups[1].append(2)
assert repr(groups | {3: 4}) == "defaultdict(<class 'list'>, {1: [2], 3: 4})"
assert Counter("abca") == {"a": 2, "b": 1, "c": 1}
assert namedtuple("Point", "x y")(1, 2).y == 2
