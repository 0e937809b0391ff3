"""Caches notice when a class's dict is changed behind the class's back."""

import gc


class Sample:
    value = 0


def read():
    return Sample.value, Sample().value


(namespace,) = gc.get_referents(vars(Sample))
for step in range(300):
    namespace[f"filler{step}"] = None
    namespace["value"] = [step]
    assert read() == ([step], [step])
