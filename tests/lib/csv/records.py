import _csv
import io

from _support import message, numbers


random = numbers(5)
LETTERS = 'ab,"\\ \n\ré'
for settings in {}, {"quoting": _csv.QUOTE_ALL}, {"doublequote": False, "escapechar": "\\"}:
    fields = ["".join(LETTERS[next(random) % len(LETTERS)] for _ in range(next(random) % 6)) for _ in range(150)]
    rows = [fields[at : at + 1 + at % 4] for at in range(0, len(fields), 3)]
    file = io.StringIO(newline="")
    _csv.writer(file, **settings).writerows(rows)
    file.seek(0)
    assert list(_csv.reader(file, **settings)) == rows

assert list(_csv.reader(['1,"2",,""'], quoting=_csv.QUOTE_STRINGS)) == [[1.0, "2", None, ""]]
assert message(_csv.Error, lambda: list(_csv.reader(['"a"b'], strict=True))) == "',' expected after '\"'"
assert message(_csv.Error, lambda: list(_csv.reader(["x" * 200_000]))) == "field larger than field limit (131072)"
assert message(ValueError, lambda: _csv.reader([], quotechar=",")) == "bad delimiter or quotechar value"
