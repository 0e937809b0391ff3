"""Remake the tables in this folder from the answers of CPython 3.14. `src/table.rs` describes their format.

Usage: python3.14 crates/cjk/data/tabulate.py
"""

import codecs
import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

CHARACTERS = [chr(code) for code in range(0x30000)]
THIRD_PLANE = 0x10000
ESCAPE = b"\x1b"

# Each table, with the earlier one that it is written as changes to.
BASES = {
    "gb2312": None,
    "gbk": "gb2312",
    "gb18030": "gbk",
    "big5": None,
    "cp950": "big5",
    "big5hkscs": "big5",
    "euc_kr": None,
    "cp949": "euc_kr",
    "johab": None,
    "shift_jis": None,
    "cp932": "shift_jis",
    "shift_jis_2004": "shift_jis",
    "shift_jisx0213": "shift_jis_2004",
    "euc_jp": None,
    "euc_jis_2004": "euc_jp",
    "euc_jisx0213": "euc_jis_2004",
    "iso2022_jp_2004": "euc_jis_2004",
    "iso2022_jp_3": "iso2022_jp_2004",
    "iso2022_greek": None,
}


@dataclass
class Table:
    texts: dict[int, str] = field(default_factory=dict)
    keys: dict[str, int] = field(default_factory=dict)
    # What is said of a key that has no text.
    notes: dict[int, str] = field(default_factory=dict)

    def forget(self, key: int) -> None:
        self.notes.pop(key, None)
        if (text := self.texts.pop(key, None)) is not None and self.keys.get(text) == key:
            del self.keys[text]


def to_bytes(key: int) -> bytes:
    return b"\x8f" + (key - THIRD_PLANE).to_bytes(2) if key >= THIRD_PLANE else key.to_bytes(1 + (key > 0xFF))


def to_key(data: bytes) -> int:
    return THIRD_PLANE + int.from_bytes(data[1:]) if len(data) == 3 else int.from_bytes(data)


def texts_to_try(table: Table) -> list[str]:
    return CHARACTERS + [text for text in table.texts.values() if len(text) > 1]


def probe_stateless(name: str) -> Table:
    table = Table()

    def ask(key: int) -> bool:
        """Record what the key decodes to, and say whether more bytes are wanted."""
        try:
            table.texts[key] = to_bytes(key).decode(name)
        except UnicodeDecodeError as error:
            if error.reason.startswith("incomplete"):
                return True
            if error.end > 1:
                table.notes[key] = f"illegal {error.end}"
        return False

    for lead in filter(ask, range(0x100)):
        if sum(ask(lead << 8 | trail) for trail in range(0x100)) == 0x100:
            table.notes[lead] = "lead 3"
            for key in range(THIRD_PLANE, 2 * THIRD_PLANE):
                ask(key)
        else:
            table.notes[lead] = "lead 2"
    for text in texts_to_try(table):
        if 0 < len(data := text.encode(name, "ignore")) < 4:
            table.keys[text] = to_key(data)
    return table


def probe_planes(name: str, mark: bytes) -> Table:
    """The two planes of JIS X 0213 as an ISO 2022 codec has them, under the keys of EUC."""
    table = Table()
    planes = {ESCAPE + b"$(" + mark: 0x8080, ESCAPE + b"$(P": THIRD_PLANE + 0x8080}
    for (escape, offset), cell in itertools.product(planes.items(), itertools.product(range(0x21, 0x7F), repeat=2)):
        if text := (escape + bytes(cell)).decode(name, "ignore"):
            table.texts[offset + int.from_bytes(cell)] = text
    usual = {text: key for key, text in table.texts.items()}
    for text in texts_to_try(table):
        data = text.encode(name, "ignore")
        if data[:4] in planes:
            table.keys[text] = planes[data[:4]] + int.from_bytes(data[4:6])
        elif data and text in usual:
            # Another character set is tried first, so any answer will do.
            table.keys[text] = usual[text]
    return table


def probe_greek() -> Table:
    answers = {byte: (b"\x1b.F\x1bN" + bytes([byte])).decode("iso2022_jp_2", "ignore") for byte in range(0x100)}
    texts = {byte: text for byte, text in answers.items() if text}
    return Table(texts, {text: byte for byte, text in texts.items()})


def probe(name: str) -> Table:
    if name == "iso2022_greek":
        return probe_greek()
    marks = {"iso2022_jp_2004": b"Q", "iso2022_jp_3": b"O"}
    return probe_planes(name, marks[name]) if name in marks else probe_stateless(name)


def runs(keys: Iterable[int], kind: Callable[[int], object]) -> Iterator[list[int]]:
    """Split keys into consecutive ones of one kind."""
    for _, run in itertools.groupby(enumerate(sorted(keys)), lambda it: (it[1] - it[0], kind(it[1]))):
        yield [key for _, key in run]


def codes(text: str) -> str:
    return " ".join(f"{ord(c):X}" for c in text)


def changes(base: Table, table: Table) -> Iterator[str]:
    now = Table(dict(base.texts), dict(base.keys), dict(base.notes))
    lost = (now.texts.keys() | now.notes.keys()) - table.texts.keys() - table.notes.keys()
    noted = {key for key, note in table.notes.items() if now.notes.get(key) != note}
    for run in runs(lost | noted, table.notes.get):
        yield f"note {run[0]:X} {run[-1]:X} {table.notes.get(run[0], 'illegal 1')}"
        for key in run:
            now.forget(key)

    def form(key: int) -> object:
        """Printable characters are written as they are, and others as ranges of code points."""
        text = table.texts[key]
        return text if len(text) > 1 else "plain" if text.isprintable() and not text.isascii() else ord(text) - key

    for run in runs((key for key, text in table.texts.items() if now.texts.get(key) != text), form):
        texts = [table.texts[key] for key in run]
        if form(run[0]) == "plain":
            yield f"run {run[0]:X} {''.join(texts)}"
        elif len(texts[0]) > 1:
            yield f"pair {run[0]:X} {codes(texts[0])}"
        else:
            yield f"range {run[0]:X} {run[-1]:X} {codes(texts[0])}"
        for key, text in zip(run, texts, strict=True):
            now.forget(key)
            now.keys[text] = key
    for text in sorted(now.keys.keys() | table.keys.keys()):
        if text not in table.keys:
            yield f"refuse {codes(text)}"
        elif now.keys.get(text) != table.keys[text]:
            yield f"encode {table.keys[text]:X} {codes(text)}"


def waiting_characters(name: str) -> Iterator[str]:
    if name == "iso2022_greek":
        return
    for c in CHARACTERS[:0x10000]:
        encoder = codecs.getincrementalencoder(name)("replace")
        if not encoder.encode(c):
            yield f"wait {codes(c)}"


def four_byte_ranges() -> Iterator[str]:
    """The characters of the basic plane that GB 18030 numbers in order."""
    indices = {}
    for code in range(0x10000):
        if len(data := chr(code).encode("gb18030", "ignore")) == 4:
            indices[code] = (((data[0] - 0x81) * 10 + data[1] - 0x30) * 126 + data[2] - 0x81) * 10 + data[3] - 0x30
    for run in runs(indices, lambda code: indices[code] - code):
        yield f"numbered {run[0]:X} {run[-1]:X} {indices[run[0]]:X}"


def main() -> None:
    tables: dict[str | None, Table] = {None: Table()}
    for name, base in BASES.items():
        tables[name] = probe(name)
        lines = ["# Generated by tabulate.py.", *([f"base {base}"] if base else [])]
        lines += changes(tables[base], tables[name])
        lines += waiting_characters(name)
        if name == "gb18030":
            lines += four_byte_ranges()
        Path(__file__).with_name(f"{name}.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
