class Base:
    count = 0


def total(instance):
    result = 0
    for _ in range(20_000):
        result += instance.count
    return result


# Each subclass is read by hot code that was compiled after the attribute had already been rebound.
for value in range(1, 6):
    Base.count = -value
    instance = type("Derived", (Base,), {})()
    assert total(instance) == -value * 20_000
    Base.count = value
    assert total(instance) == value * 20_000
