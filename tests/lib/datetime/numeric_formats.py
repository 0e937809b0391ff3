import random
import warnings
from datetime import date, datetime, timedelta, timezone

warnings.simplefilter("error")
chance = random.Random(5)


class Custom(datetime):
    """Takes the general paths."""


def parsed(kind, text, layout):
    try:
        return kind.strptime(text, layout).isoformat()
    except Exception as error:
        return repr(error)


for _ in range(60):
    directives = chance.sample("YmdHMSfzYjy", chance.randrange(7))
    layout = "".join(f"%{letter}{chance.choice(['', '-', ' ', 'T', '1'])}" for letter in directives)
    for _ in range(10):
        zone = chance.choice([None, timezone(timedelta(minutes=chance.randrange(-900, 900)))])
        when = datetime(1, 1, 1, tzinfo=zone) + timedelta(chance.uniform(0, 3_000_000))
        text = when.strftime(layout)
        assert text == Custom.combine(when, when.timetz()).strftime(layout)
        at = chance.randrange(len(text) + 1)
        for given in (text, text[:at] + chance.choice(["", "3", "9", " "]) + text[at + 1 :]):
            assert parsed(datetime, given, layout) == parsed(Custom, given, layout), (given, layout)

assert date.strptime("2024-02-29", "%Y-%m-%d").strftime("%j %H") == "060 00"
assert datetime.strptime("2024Z", "%Y%z").tzinfo is timezone.utc
