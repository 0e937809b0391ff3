"""Values survive the database and Python functions called from SQL, and mistakes in either are errors."""

import random
import sqlite3
import unittest

raises = unittest.TestCase().assertRaisesRegex
chance = random.Random(5)
database = sqlite3.connect(":memory:", detect_types=sqlite3.PARSE_COLNAMES, cached_statements=3)
makers = [
    lambda: None,
    lambda: chance.randrange(-(2**63), 2**63) >> chance.randrange(64),
    lambda: chance.uniform(-1, 1) * 10.0 ** chance.randrange(-300, 300),
    lambda: "".join(chance.choices("a'\0é世😀", k=chance.randrange(9))),
    lambda: chance.randbytes(chance.randrange(9)),
]
rows = [tuple(chance.choice(makers)() for _ in range(3)) for _ in range(300)]
database.execute("create table things(a, b, c)")
assert database.executemany("insert into things values (?, ?, ?)", iter(rows)).rowcount == 300
assert database.in_transaction
database.commit()
database.create_function("same", 1, lambda value: value)
assert database.execute("select a, same(b), c from things").fetchall() == rows

# Several cursors on one text, while other statements push it out of the cache.
cursors = [(database.execute("select * from things"), iter(rows)) for _ in range(4)]
for _ in range(300):
    cursor, expected = chance.choice(cursors)
    number = chance.randrange(6)
    assert cursor.fetchone() == next(expected)
    assert database.execute(f"select {number} + :x", {"x": 1}).fetchone() == (number + 1,)
del cursors, cursor

database.execute("alter table things add column d")
assert [column[0] for column in database.execute("select * from things").description] == ["a", "b", "c", "d"]


class Total:
    total = 0

    def step(self, number):
        self.total += number

    def inverse(self, number):
        self.total -= number

    def value(self):
        return self.total

    finalize = value


database.create_window_function("running", 1, Total)
window = "select running(rowid) over (order by rowid rows 1 preceding) from things limit 3"
assert database.execute(window).fetchall() == [(1,), (3,), (5,)]
with raises(sqlite3.OperationalError, "'step' method raised error"):
    database.execute("select running('x')")
database.create_collation("broken", lambda a, b: 1 / 0)
with raises(ZeroDivisionError, ""):
    database.execute("select 'a' < 'b' collate broken")

sqlite3.register_adapter(complex, repr)
sqlite3.register_converter("complex", lambda data: complex(data.decode()))
database.row_factory = sqlite3.Row
row = database.execute('select ? as "Z [complex]", ? as data', (1 + 2j, bytearray(b"ab"))).fetchone()
assert dict(row) == {"Z": 1 + 2j, "data": b"ab"} and row["z"] == row[-2]
database.row_factory = None

mathematics = "select log(100), log(2, 8), ceil(1), ceil('1.5'), ceil('a'), ln(0), sqrt(-1), mod(-5, 3), pow(2, 10)"
assert repr(database.execute(mathematics).fetchone()) == "(2.0, 3.0, 1, 2.0, None, None, None, -2.0, 1024.0)"
assert database.execute("pragma foreign_keys").fetchone() == (0,)

with raises(sqlite3.IntegrityError, "UNIQUE") as caught, database:
    database.execute("delete from things")
    database.executemany("insert into things(rowid) values (?)", [[1], [1]])
assert caught.exception.sqlite_errorname == "SQLITE_CONSTRAINT_ROWID"

copy = sqlite3.connect(":memory:")
copy.deserialize(database.serialize())
assert copy.execute("select a, b, c from things").fetchall() == rows
copy.execute("update things set d = zeroblob(8) where rowid = 1")
with copy.blobopen("things", "d", 1) as blob:
    blob[1:7:2] = b"abc"
    assert (blob.read(), blob[3]) == (b"\0a\0b\0c\0\0", ord("b"))
unfinished = copy.execute("select * from things")
copy.close()
with raises(sqlite3.ProgrammingError, "closed database"):
    unfinished.fetchone()
database.close()
