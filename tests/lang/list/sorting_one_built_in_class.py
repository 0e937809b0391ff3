import random
from datetime import UTC, datetime, timedelta

numbers = random.Random(8).choices(range(10**9), k=300)
for convert in (lambda n: datetime.min + timedelta(0, n, n), lambda n: n.to_bytes(4), lambda n: [n], lambda n: n << 70):
    assert sorted(map(convert, numbers)) == [convert(number) for number in sorted(numbers)]

for unordered in ([1j, 2j], [None, None], [datetime.min, datetime.now(UTC)]):
    try:
        sorted(unordered)
    except TypeError:
        continue
    raise AssertionError(unordered)
