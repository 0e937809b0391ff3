"""Training for the native modules: surveys a folder of Python sources, and stores the results in every format."""

import array
import asyncio
import base64
import bisect
import collections
import contextlib
import csv
import dataclasses
import datetime
import decimal
import fractions
import functools
import hashlib
import heapq
import io
import itertools
import json
import logging
import marshal
import math
import operator
import pickle
import random
import re
import sqlite3
import statistics
import struct
import sys
import textwrap
import xml.etree.ElementTree as ET
import zlib
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Any

MOST_FILES = 250
DEFINITION = re.compile(r"^(?P<indent>[ \t]*)(?P<kind>def|class)\s+(?P<name>\w+)(?:\((.*?)\))?", re.MULTILINE)
Row = dict[str, Any]


@dataclasses.dataclass(order=True, frozen=True)
class Definition:
    name: str
    kind: str
    line: int
    parameters: tuple[str, ...]


def definitions(text: str) -> Iterator[Definition]:
    starts = list(itertools.accumulate(map(len, text.splitlines(keepends=True))))
    for found in DEFINITION.finditer(text):
        parameters = tuple(part.partition("=")[0].strip(" *") for part in (found[4] or "").split(",") if part)
        yield Definition(found["name"], found["kind"], bisect.bisect(starts, found.start()), parameters)


@functools.lru_cache(maxsize=500)
def stem(word: str) -> str:
    return word.lower().removesuffix("s").replace("_", " ")


def vocabulary(text: str) -> list[tuple[str, int]]:
    words = re.findall(r"[A-Za-z_]{3,}", re.sub(r"#.*|\b\d+\b", "", text))
    counts = collections.Counter(map(stem, words))
    following = collections.defaultdict(set)
    recent: collections.deque[str] = collections.deque(maxlen=8)
    for word, after in itertools.pairwise(words):
        if word not in recent and not word.startswith(("self", "_")) and word[-1].isalpha():
            following[word[:4], len(word)].add(after)
        recent.append(word)
    shared = functools.reduce(operator.or_, itertools.islice(following.values(), 50), set[str]()) & counts.keys()
    return heapq.nlargest(20, ((word, counts[word]) for word in sorted(shared)), key=operator.itemgetter(1))


def describe(path: Path, text: str) -> list[Row]:
    modified = datetime.datetime.fromtimestamp(path.stat().st_mtime, datetime.UTC)
    return [
        {
            "title": f"{path.stem} → {item.name}" if item.kind == "class" else item.name,
            "line": item.line,
            "share": item.line / len(text),
            "public": not item.name.startswith("_"),
            "parameters": list(item.parameters),
            "due": (modified + datetime.timedelta(hours=item.line)).isoformat(),
        }
        for item in sorted(definitions(text))
    ]


def serialise(rows: list[Row]) -> None:
    for indent in (None, 2):
        assert json.loads(json.dumps(rows, indent=indent, ensure_ascii=not indent, sort_keys=True)) == rows
    assert pickle.loads(pickle.dumps(rows)) == marshal.loads(marshal.dumps(rows))
    table = io.StringIO()
    csv.writer(table).writerows(row.values() for row in rows)
    table.seek(0)
    packed = b"".join(struct.pack("<Id", int(cells[1]), float(cells[2])) for cells in csv.reader(table))
    array.array("d", (share for _, share in struct.iter_unpack("<Id", packed))).tobytes()
    hashlib.sha256(zlib.decompress(base64.b64decode(base64.b64encode(zlib.compress(packed))))).hexdigest()
    root = ET.Element("module")
    for row in rows:
        ET.SubElement(root, "item", line=str(row["line"])).text = " ".join(row["parameters"])
    for item in ET.fromstring(ET.tostring(root)).iter("item"):
        item.get("line")


def tabulate(rows: list[Row], database: sqlite3.Connection) -> str:
    database.executemany("insert into items values (:title, :line, :share)", rows)
    lines, price = [], decimal.Decimal("1.0375")
    for title, line, share in database.execute("select * from items order by rowid desc limit ?", [len(rows)]):
        cost = (decimal.Decimal(line) * price + decimal.Decimal(str(share)) / 3).quantize(decimal.Decimal("0.01"))
        lines.append(f"{title!r:<30} {line:6,d} {share:.3%} {cost} " + "%s %5d %.2f" % (title, line, share))  # noqa: UP031
    lines += (datetime.datetime.fromisoformat(row["due"]).strftime("%d %b %Y") for row in rows)
    return "\n".join(textwrap.wrap(" ".join(lines[:20]).title()) + lines).encode().decode()


def calculate(lengths: list[int], chance: random.Random) -> None:
    samples = sorted(math.sqrt(length) * math.exp(-chance.random()) + math.sin(length) for length in lengths)
    statistics.pstdev(samples[:100])
    chance.shuffle(lengths)
    product = math.prod(length + 1 for length in lengths[:400])
    int(str(pow(product, 3, product // 7 + 2) ^ product >> 5))
    sum(fractions.Fraction(1, length + 1) for length in lengths[:100])
    max(abs(complex(a, b) ** 2) for a, b in zip(samples, reversed(samples), strict=True))


async def relay(lines: list[str], log: logging.Logger) -> None:
    queue: asyncio.Queue[str] = asyncio.Queue(8)

    async def numbered() -> AsyncIterator[tuple[int, str]]:
        for number in range(len(lines)):
            yield number, await queue.get()

    async def consume() -> None:
        async for number, line in numbered():
            with contextlib.suppress(ValueError):
                log.info("%d: %s", number, line[line.index("(") :])

    async with asyncio.TaskGroup() as group:
        group.create_task(consume())
        await asyncio.gather(*map(queue.put, lines))


def main() -> None:
    database = sqlite3.connect(":memory:")
    database.execute("create table items (title, line, share)")
    logging.basicConfig(stream=io.StringIO(), level=logging.INFO)
    for path in sorted(Path(sys.argv[1]).rglob("*.py"))[:MOST_FILES]:
        text = path.read_text(errors="replace") + "\n"
        with path.open("rb") as file:
            calculate([len(line.rstrip()) for line in file] + [1], random.Random(len(text)))
        rows = describe(path, text)
        serialise(rows)
        print(vocabulary(text), tabulate(rows, database))
        asyncio.run(relay(text.split("\n")[:200], logging.getLogger(path.stem)))
    database.close()


if __name__ == "__main__":
    main()
