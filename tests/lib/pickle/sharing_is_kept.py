import pickle


class Plain:
    def __init__(self, number):
        self.parts = [number]
        setattr(self, "made" + str(len(self.parts)), str(number) * 2)


class Reaches:
    """Hands over an object that only its container referred to when it was written."""

    def __init__(self, container):
        self.container = container

    def __reduce__(self):
        return tuple, ([self.container[0]],)


for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
    container = [[1], [2]]
    first, (second,) = pickle.loads(pickle.dumps([container, Reaches(container)], protocol))
    assert first[0] is second

    recursive = ([], str(protocol) * 2)
    recursive[0].append(recursive)
    assert pickle.dumps(recursive, protocol) == pickle._dumps(recursive, protocol)

    instances = [Plain(number) for number in range(5)]
    instances[3].parts.append(instances[1])
    del instances[4].parts, instances[4].made1
    # The Python pickler comes second, since it moves the attributes into dicts.
    assert pickle.dumps(instances, protocol) == pickle._dumps(instances, protocol) == pickle.dumps(instances, protocol)

instances = [Plain(1), Plain(2)]
instances[1].parts = (number for number in ())
try:
    pickle.dumps(instances)
    raise AssertionError("a generator was pickled")
except TypeError as error:
    places = [note.removeprefix("when serializing ") for note in error.__notes__]
    assert places == ["dict item 'parts'", "Plain state", "Plain object", "list item 1"]

large = [b"b" * 70_000, "\xe9" * 70_000, 1, "\ud800" * 70_000, bytearray(70_000), "a" * 70_000]
assert pickle.dumps(large * 2) == pickle._dumps(large * 2)
