"""Warm instructions load, call and store as the generic operations do, whatever holds the attribute."""

import random


class Reader:
    def __get__(self, instance, owner):
        return lambda: "read"


class Tracked:
    def __setattr__(self, name, value):
        super().__setattr__(name, value)

    def __getattr__(self, name):
        return lambda: "fallback"


class Top:
    pass


def through_super(target):
    return super(type(target), target).x


def outcome(action, *args):
    try:
        result = action(*args)
        return result() if callable(result) else result
    except (AttributeError, TypeError) as error:
        return type(error)


def assign(target, value):
    target.x = value
    return target.x


rng = random.Random(2)
classes = [type("C", (Top, base), {}) for base in (object, tuple, int, dict, Exception, Tracked, type(random))]
objects = [cls(*["name"] * issubclass(cls, type(random))) for cls in classes * 2]
ATTRIBUTES = [
    1,
    "text",
    Reader(),
    lambda self=None: "method",
    classmethod(id),
    staticmethod(lambda: "static"),
    property(lambda self: self.hidden, lambda self, value: setattr(self, "hidden", value)),
]
for step in range(600):
    target, holder = rng.choice(objects), rng.choice([Top, Top, *classes])
    match rng.randrange(6):
        case 0:
            holder.x = rng.choice(ATTRIBUTES)
        case 1:
            outcome(delattr, rng.choice([holder, target]), "x")
        case 2:
            assert outcome(assign, target, step) == step
        case 3 if step > 300:
            vars(target)
    # A long run of one object lets an instruction settle on its plan.
    for subject in [rng.choice([target, type(target)])] * rng.choice([1, 1, 1, 110]):
        expected = outcome(getattr, subject, "x")
        assert outcome(lambda: subject.x) == expected
        assert outcome(lambda: subject.x()) == outcome(lambda: getattr(subject, "x")())
    assert outcome(through_super, target) == outcome(getattr, super(type(target), target), "x")
