from _datetime import UTC, date, datetime, timedelta, timezone
from _random import Random

rng = Random(6)

for _ in range(300):
    zone = timezone(timedelta(seconds=rng.getrandbits(17) - 2**16))
    span = timedelta(microseconds=rng.getrandbits(57))
    start = datetime(100, 1, 1, tzinfo=zone)
    when = start + span
    assert when - start == span and divmod(span * 7, span) == (7, timedelta(0))
    assert datetime.fromisoformat(when.isoformat()) == when
    assert when.astimezone(UTC) == when and hash(when.astimezone(UTC)) == hash(when)
    assert date.fromisocalendar(*when.isocalendar()) == date.fromordinal(when.toordinal()) == when.date()
    constructor, arguments = when.__reduce__()
    assert repr(constructor(*arguments)) == repr(when)

assert [timedelta(microseconds=count).microseconds for count in (0.5, 1.5, 2.5)] == [0, 2, 2]
assert str(timedelta(hours=-1)) == "-1 day, 23:00:00"
assert datetime(5, 1, 1, tzinfo=UTC).strftime("%Y %f %:z %Z") == "0005 000000 +00:00 UTC"
