"""Objects die in compiled code exactly when they would in the interpreter."""
import sys
import weakref

from _warm import warm

deaths = [0]


class Plain:
    pass


class Mortal:
    def __del__(self):
        deaths[0] += 1


class Holder:
    def __init__(self, item):
        self.item = item


def drop(item):
    return 0


def timeline(make, holder, items):
    start, seen = deaths[0], []
    local = make()
    seen.append(deaths[0] - start)
    local = None
    seen.append(deaths[0] - start)
    holder.item = make()
    holder.item = local
    seen.append(deaths[0] - start)
    items[0] = make()
    items[0] = 1
    seen.append(deaths[0] - start)
    drop(make())
    seen.append(deaths[0] - start)
    fresh = Holder(make())
    fresh.item = None
    seen.append(deaths[0] - start)
    return seen


def run(kind):
    return timeline(lambda: kind(), Holder(None), [None])


warm(lambda: run(Plain))
assert run(Mortal) == [0, 1, 2, 3, 4, 5]
warm(lambda: run(Mortal))
assert run(Mortal) == [0, 1, 2, 3, 4, 5]


def shuffle(item, fail):
    pair = (item, [item])
    for each in pair[1]:
        holder = Holder(each)
    try:
        return holder.item if 1 // (not fail) else None
    except ZeroDivisionError:
        return pair[0]


subject = Plain()
references = sys.getrefcount(subject)
warm(lambda: shuffle(subject, False))
assert shuffle(subject, True) is subject and sys.getrefcount(subject) == references


class Noted:
    def __del__(self):
        abandoned.append("local")


def holds(item):
    yield 1
    yield 2


def guards():
    try:
        yield 1
    finally:
        abandoned.append("finally")


def abandons():
    abandoned.clear()
    assert next(holds(Noted())) == 1 and abandoned == ["local"]
    assert next(guards()) == 1 and abandoned == ["local", "finally"]


abandoned = []
warm(abandons)


class Inquirer:
    def __del__(self):
        answers.append(self.neighbour() is not None)


def dying_together():
    """Variables die from last to first, and each death sees those still to come as alive."""
    reference = neighbour = holder = inquirer = None
    neighbour, holder, inquirer = Plain(), Inquirer(), Inquirer()
    inquirer.neighbour = holder.neighbour = weakref.ref(neighbour)
    holder.item = Plain()
    reference = weakref.ref(holder.item, answers.append)
    return reference is None


def answers_in_turn():
    answers.clear()
    assert not dying_together() and answers[:2] == [True, True] and len(answers) == 3


answers = []
warm(answers_in_turn)
