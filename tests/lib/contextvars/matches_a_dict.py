"""Seeded: a context behaves as a dict would, and its copies never change."""

from _contextvars import Context, ContextVar, Token, copy_context
from _random import Random

rng = Random(4)
variables = [ContextVar(str(number)) for number in range(40)]


def exercise():
    model, tokens, snapshots = {}, [], []
    for step in range(600):
        if tokens and rng.getrandbits(1):
            token = tokens.pop(rng.getrandbits(16) % len(tokens))
            token.var.reset(token)
            model.pop(token.var, None)
            if token.old_value is not Token.MISSING:
                model[token.var] = token.old_value
        else:
            variable = variables[rng.getrandbits(16) % len(variables)]
            tokens.append(variable.set(step))
            model[variable] = step
        snapshots.append((copy_context(), model.copy()))
    for context, expected in snapshots:
        assert dict(context.items()) == expected and len(context) == len(expected)
        assert all(context[variable] == value for variable, value in expected.items())


Context().run(exercise)
assert all(variable.get(None) is None for variable in variables)
