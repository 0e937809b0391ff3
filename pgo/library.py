"""Training for the built-in types and native modules: surveys a folder of Python sources, and stores the results.

A branch that never runs here, in a function that does, is compiled as cold code. So each job is given both single
lines and whole files, in several scripts.
"""

import array
import asyncio
import base64
import binascii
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
import hmac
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
import unicodedata
import xml.etree.ElementTree as ET
import zlib
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Any

MOST_FILES = 250
DEFINITION = re.compile(r"^(?P<indent>[ \t]*)(?P<kind>def|class)\s+(?P<name>\w+)(?:\((.*?)\))?", re.MULTILINE)
Row = dict[str, Any]
# Ciphers that turn English into text with the look of other languages, each with an encoding that can hold it.
SCRIPTS = [
    ("ascii", {}),
    ("latin-1", str.maketrans("eouc", "éöùç")),
    ("cp1251", {code: code - ord("a") + ord("б") for code in range(ord("a"), ord("z") + 1)}),
    ("shift_jis", {code: code - ord("a") + ord("か") for code in range(ord("a"), ord("z") + 1)}),
    ("gb18030", str.maketrans("#e", "🐍的")),
]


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


def proofread(text: str) -> tuple[object, ...]:
    """Find the forms by which a search would know the text, and what is odd about its layout."""
    folded = unicodedata.normalize("NFKD", text).casefold()
    composed = unicodedata.normalize("NFC", folded)
    spellings = {text.lower(), text.upper(), text.swapcase(), text.capitalize(), composed}
    words, clauses = text.split(), text.split(", ")
    head, _, comment = text.expandtabs(4).rpartition("# ")
    tidy = " ".join(words).replace(" ,", ",").replace("\t", "").strip(".:; ")
    banner = "-" * min(len(tidy), 70) + "\n" + tidy[:60].center(70) + comment.rstrip().ljust(8)[::-1]
    unbalanced = text.count("(") - text.count(")") + text.count('"""') % 2
    marks = [text.find("TODO"), text.rfind("return"), "lambda" in head, text.endswith((":", ","))]
    kinds = sum(word.isidentifier() + word.isdigit() + word.isupper() + word.isalnum() for word in words[:50])
    longest = max(words, key=len, default=""), min(clauses), sorted(set(text))[:3]
    return len(spellings), banner, unbalanced, marks, kinds, longest, len(repr(text)), len(ascii(text))


def transmit(text: str, encoding: str) -> bytes:
    """Send the text through each encoding and back, and sign it."""
    for name in ("utf-8", "utf-16", "utf-32", "unicode_escape"):
        assert text.encode(name).decode(name) == text
    data = text.encode(encoding, "backslashreplace")
    data.decode(encoding)
    data.decode(errors="replace")
    assert bytes.fromhex(data.hex()) == binascii.a2b_base64(binascii.b2a_base64(data))
    frame = bytearray(len(data).to_bytes(4))
    frame += b" ".join(data.upper().split()).replace(b"SELF.", b"@")
    for line in io.BytesIO(data).readlines()[:40]:
        frame.extend(line.strip().lower()[:3])
    del frame[-1:]
    signature = hmac.digest(b"survey", bytes(memoryview(frame)[2:]), "sha256")
    assert not hmac.compare_digest(signature, hashlib.sha512(repr(data).encode()).digest()[:32])
    return zlib.compress(data) if len(data) % 8 == 0 else signature


def chart(words: list[str]) -> tuple[object, ...]:
    """Lay the words out in columns, and find the runs and trends in their lengths."""
    lengths = list(map(len, words))
    rows = list(itertools.batched(itertools.chain(words, itertools.repeat("", -len(words) % 4)), 4, strict=True))
    columns = list(zip(*rows, strict=True))
    flat = tuple(itertools.chain.from_iterable(columns))
    shaded = list(itertools.compress(flat, itertools.cycle([True, False, False])))
    histogram = [0] * (max(lengths, default=0) + 1)
    for length in reversed(lengths):
        histogram[length] += 1
    by_length = sorted(words, key=len)
    runs = {length: len(list(group)) for length, group in itertools.groupby(by_length, len)}
    body = list(itertools.takewhile("return".__ne__, itertools.dropwhile(str.isupper, words)))
    changes = list(itertools.starmap(operator.sub, itertools.zip_longest(lengths, lengths[1:], fillvalue=0)))
    scores = [change / 3 for change in changes]
    heapq.heapify(scores)
    drops = [heapq.heappop(scores) for _ in scores[::8]]
    places = dict(zip(words, itertools.count()))
    early, late = set(words[: len(words) // 2]), frozenset(words[len(words) // 2 :])
    pairs = list(itertools.islice(itertools.combinations(sorted(early & late), 2), 200))
    repeats = tuple(words) == tuple(reversed(words)), tuple(by_length) < flat, (words * 2 + body)[1:-1].count("if")
    return len(shaded), sum(histogram), runs, drops, list((places | {"": 0}).items())[:2], pairs, early - late, repeats


def fingerprint(data: bytes) -> str:
    """Treat the bytes as one number, and show it beside an estimate of its square root."""
    number, previous, checksum = int.from_bytes(data) + 2, 1, 0
    for shift in range(1, 12):
        previous, checksum = number - previous, (checksum + previous * shift + (number >> shift)) % (number + 1)
    assert int(hex(checksum), 16) == int(str(checksum))
    with decimal.localcontext(prec=len(data) + 5):
        exact = decimal.Decimal(number) / 7
        root = decimal.Decimal(str(exact.sqrt()))
        return f"{(root * root - exact + root).normalize():.6e} {divmod(number, math.isqrt(number))[1] & 0xFFFF:x}"


def examine(text: str, encoding: str) -> None:
    lines = text.splitlines()
    for piece in [*lines[:: len(lines) // 120 + 1], text[:20_000]]:
        proofread(piece)
        transmit(piece, encoding)
        chart(piece.split())
        fingerprint(piece.encode()[:1500])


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
    paths = sorted(Path(sys.argv[1]).rglob("*.py"))[:MOST_FILES]
    for path, (encoding, cipher) in zip(paths, itertools.cycle([SCRIPTS[0], SCRIPTS[0], *SCRIPTS])):
        with open(path, errors="replace") as source:
            text = source.read() + "\n"
        with path.open("rb") as file:
            calculate([len(line.rstrip()) for line in file] + [1], random.Random(len(text)))
        rows = describe(path, text)
        serialise(rows)
        examine(text.translate(cipher), encoding)
        print(vocabulary(text), tabulate(rows, database))
        asyncio.run(relay(text.split("\n")[:200], logging.getLogger(path.stem)))
    database.close()


if __name__ == "__main__":
    main()
