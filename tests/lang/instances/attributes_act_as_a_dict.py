"""However attributes are stored, they keep the contents and order that a dict would."""

import random

random.seed(3)
NAMES = [f"name{number}" for number in range(130)]

for base, arguments in ((object, ()), (list, ()), (tuple, ("abc",)), (int, (2**70,)), (str, ("é",)), (Exception, ())):
    classes = [type(name, (base,), {}) for name in "AB"]
    for _ in range(25):
        instance, model, names = classes[0](*arguments), {}, NAMES[: random.choice([3, 12, 130])]
        for step in range(len(names) * 3):
            name, action = random.choice(names), random.random()
            if action < 0.7:
                setattr(instance, name, [step])
                model[name] = [step]
            elif action < 0.85 and name in model:
                delattr(instance, name)
                del model[name]
            elif action < 0.87:
                instance.__class__ = random.choice(classes)
            elif action < 0.88:
                vars(instance)[name] = model[name] = step
            elif action < 0.885:
                instance.__dict__ = dict(reversed(model.items()))
                model = dict(reversed(model.items()))
            assert getattr(instance, name, None) == model.get(name)
        assert list(vars(instance).items()) == list(model.items())


# Deleting any one attribute keeps the others and their order, whether they are inline or spilled.
for count in (1, 3, 8, 40):
    for victim in range(count):
        thing, expected = type("Thing", (), {})(), {f"a{index}": [index] for index in range(count)}
        for name, value in expected.items():
            setattr(thing, name, value)
        delattr(thing, f"a{victim}")
        del expected[f"a{victim}"]
        assert all(getattr(thing, name) is value for name, value in expected.items())
        assert list(vars(thing).items()) == list(expected.items())
