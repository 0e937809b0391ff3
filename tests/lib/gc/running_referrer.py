import gc


def referrers():
    held = object()
    yield gc.get_referrers(held)


generator = referrers()
assert next(generator) == [generator]
