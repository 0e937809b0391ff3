"""Registers stand in for the stack, so an expression that rebinds what it reads must still see values in order."""

import random

NAMES = "abc"
rng = random.Random(7)


def make(depth):
    """Returns an expression's source, and a function that evaluates it on a dict of variables."""
    kind = rng.randrange(8 if depth else 2)
    name, number = rng.choice(NAMES), rng.randrange(-2, 3)
    if kind == 0:
        return name, lambda env: env[name]
    if kind == 1:
        return f"({number})", lambda env: number
    (x, f), (y, g), (z, h) = make(depth - 1), make(depth - 1), make(depth - 1)

    def assign(env):
        env[name] = value = f(env)
        return value

    def chain(env):
        left, middle = f(env), g(env)
        return left < middle and middle <= h(env)

    return [
        (f"({name} := {x})", assign),
        (f"({x} - {y})", lambda env: f(env) - g(env)),
        (f"({x} if {y} else {z})", lambda env: f(env) if g(env) else h(env)),
        (f"({x} or {y} and {z})", lambda env: f(env) or g(env) and h(env)),
        (f"({x} < {y} <= {z})", chain),
        (f"max({x}, {y}, {z})", lambda env: max([f(env), g(env), h(env)])),
    ][kind - 2]


for _ in range(200):
    (x, f), (y, g) = make(3), make(3)
    first, second = rng.choices(NAMES, k=2)
    scope = {}
    exec(f"def run(a, b, c):\n {first}, {second} = {x}, {y}\n return a, b, c", scope)
    env = dict(zip(NAMES, rng.choices(range(-2, 3), k=3)))
    got = scope["run"](**env)
    env[first], env[second] = f(env), g(env)
    assert got == tuple(env.values()), (x, y)
