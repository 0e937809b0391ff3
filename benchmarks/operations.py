"""Time the common operations of the built-in types and native modules under two interpreters, worst first.

Usage: python3.14 benchmarks/operations.py BASELINE OTHER [PATTERN] [--seconds S]

The operations are the lines of `operations.txt`. PATTERN is a regular expression that selects by "group: operation".
Each round loads its operands from a list and stores its result in another, so a compiler can neither hoist nor drop it.
The interpreters take turns on each operation, and their results must agree. A ratio above 1 means OTHER is faster.
Noise only ever adds time, so where the ratio is near 1 or below, both get more turns later and keep their best.
"""

import argparse
import ast
import json
import re
import shlex
import statistics
import subprocess
import sys
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

SIZES = {"small": 10, "large": 5000}
REPEATS = 3
CLOSE = 1.1
MORE_TURNS = 4
PRELUDE = "import random; random.seed(1)\n"


class Case(NamedTuple):
    group: str
    setup: str
    code: str
    size: str

    @property
    def label(self) -> str:
        return f"{self.size:6}{self.group}: {self.code}"


def read_cases() -> Iterator[Case]:
    for section in Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").split("\n# ")[1:]:
        heading, *lines = filter(None, section.splitlines())
        setup = "\n".join(line[2:] for line in lines if line.startswith("> "))
        sizes = list(SIZES) if re.search(r"\bn\b", setup) else [""]
        for size in sizes:
            yield from (Case(heading, setup, line, size) for line in lines if not line.startswith("> "))


def measure(case: Case, seconds: float) -> tuple[float, int]:
    """Give the processor time of one operation, and a checksum of the first result."""
    scope: dict[str, Any] = {"n": SIZES.get(case.size), "__name__": "operations"}
    exec(PRELUDE + case.setup, scope)
    names = {node.id for node in ast.walk(ast.parse(case.code)) if isinstance(node, ast.Name)} & scope.keys()
    operands = sorted(name for name in names if not callable(scope[name]) and not isinstance(scope[name], type(sys)))
    *statements, result = case.code.split("; ")
    body = "; ".join([*statements, f"results[0] = {result}"])
    exec(f"def run(rows, results):\n for [{', '.join(operands)}] in rows: {body}", scope)
    row, results = tuple(scope[name] for name in operands), [None]

    def once(rounds: int) -> float:
        rows = [row] * rounds
        start = time.thread_time()
        scope["run"](rows, results)
        return time.thread_time() - start

    once(1)
    checksum = zlib.crc32(ascii(results).encode())
    rounds = 1
    while once(rounds) < seconds:
        rounds *= 2
    return min(once(rounds) for _ in range(REPEATS)) / rounds, checksum


def serve() -> None:
    sys.set_int_max_str_digits(0)
    for request in sys.stdin:
        case, seconds = json.loads(request)
        try:
            print(json.dumps(measure(Case(*case), seconds)), flush=True)
        except Exception as error:
            print(json.dumps([None, repr(error)]), flush=True)


def ask(worker: subprocess.Popen[str], case: Case, seconds: float) -> tuple[float | None, int | str]:
    """Give what `measure` does, or None and an error."""
    assert worker.stdin and worker.stdout
    print(json.dumps([case, seconds]), file=worker.stdin, flush=True)
    duration, checksum = json.loads(worker.stdout.readline() or sys.exit(f"{case.code} ended the process"))
    return duration, checksum


def start(interpreter: str) -> subprocess.Popen[str]:
    command = ["env", "PYTHONHASHSEED=0", *shlex.split(interpreter), __file__, "--serve"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline")
    parser.add_argument("other")
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--seconds", type=float, default=0.005, help="the least time of one measurement")
    options = parser.parse_args()
    cases = [case for case in read_cases() if re.search(options.pattern, f"{case.group}: {case.code}")]
    if not cases:
        parser.error("the pattern selects no operation")
    best: dict[Case, tuple[float, float]] = {}
    disagreements = []
    with start(options.baseline) as baseline, start(options.other) as other:

        def take_turns(case: Case) -> None:
            (before, expected), (after, actual) = (ask(it, case, options.seconds) for it in (baseline, other))
            if before and after and actual == expected:
                known = best.get(case, (before, after))
                best[case] = min(before, known[0]), min(after, known[1])
            else:
                disagreements.append(f"{case.label}: {expected} and {actual}")

        for case in cases:
            take_turns(case)
        for case in [case for case, (before, after) in best.items() if before / after < CLOSE] * MORE_TURNS:
            take_turns(case)
    rows = [(before / after, after, case.label) for case, (before, after) in best.items()]
    for ratio, duration, label in sorted(rows):
        print(f"{ratio:6.2f}{duration * 1e9:11.0f} ns  {label}")
    if ratios := [ratio for ratio, _, _ in rows]:
        print(f"{statistics.geometric_mean(ratios):6.2f}  geometric mean of {len(ratios)}")
        print(f"{sum(ratio < 0.8 for ratio in ratios):6}  more than 1.25 times slower")
    if disagreements:
        sys.exit("\n".join(["The results differ:", *disagreements]))


if __name__ == "__main__":
    serve() if sys.argv[1:] == ["--serve"] else main()
