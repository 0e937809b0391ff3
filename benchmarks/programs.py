"""Time pyperformance's programs under several interpreters: the whole process, with start-up and warm-up.

    python3 benchmarks/programs.py CPython=python3.14 Taipan=target/release/taipan PyPy=pypy3

The first interpreter is the baseline. The programs are installed with pip on first use.
"""

import argparse
import os
import shlex
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import chart

HERE = Path(__file__).resolve().parent
DOCS = HERE.parent / "docs"
PACKAGES = HERE.parent / "target" / "pyperformance"
TABLE_START, TABLE_END = "<!-- benchmarks/programs.py writes this table -->\n", "<!-- end of table -->\n"


class Program(NamedTuple):
    group: str
    name: str
    loops: str
    folder: str
    arguments: list[str]


class Ratios(NamedTuple):
    speed: float
    memory: float


def read_programs() -> list[Program]:
    lines = (shlex.split(line, comments=True) for line in (HERE / "programs.txt").read_text().splitlines())
    return [Program(group, name, loops, folder, rest) for group, name, loops, folder, *rest in filter(None, lines)]


def install() -> None:
    staging = PACKAGES.with_suffix(".partial")
    options = ["--quiet", "--no-deps", "--no-compile", "--upgrade", "--target", str(staging)]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, "-r", HERE / "requirements.txt"], check=True)
    # Without their compiled accelerators, the packages are the same code for every interpreter.
    for accelerator in staging.rglob("*.so"):
        accelerator.unlink()
    staging.rename(PACKAGES)


def run(interpreter: str, program: Program) -> tuple[float, int]:
    """The wall time in seconds, and the peak resident size."""
    script = PACKAGES / "pyperformance/data-files/benchmarks" / f"bm_{program.folder}" / "run_benchmark.py"
    command = [*shlex.split(interpreter), str(script), *program.arguments]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    environment["PYTHONPATH"] = str(PACKAGES)
    # Asking for help runs the imports, which writes their bytecode caches.
    subprocess.run([*command, "--help"], env=environment, capture_output=True, check=False)
    command += ["--worker", f"--loops={program.loops}", "--values=1", "--warmups=0"]
    start = time.perf_counter()
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{program.name} failed under {interpreter} with status {process.returncode}")
    return time.perf_counter() - start, usage.ru_maxrss


def compare(interpreters: list[str], program: Program) -> list[Ratios]:
    (seconds, memory), *others = (run(interpreter, program) for interpreter in interpreters)
    return [Ratios(seconds / their_seconds, their_memory / memory) for their_seconds, their_memory in others]


def mean(rows: list[list[Ratios]]) -> list[Ratios]:
    columns = zip(*rows, strict=True)
    return [Ratios(*map(statistics.geometric_mean, zip(*column, strict=True))) for column in columns]


def format_row(label: str, ratios: list[Ratios]) -> str:
    cells = [f"{it.speed:.2f}" for it in ratios] + [f"{it.memory:.2f}" for it in ratios]
    return f"| {label} | {' | '.join(cells)} |"


def write_docs(lines: list[str], means: dict[str, list[Ratios]], baseline: str, names: list[str]) -> None:
    page = DOCS / "performance.md"
    before, _, rest = page.read_text().partition(TABLE_START)
    page.write_text(before + TABLE_START + "\n".join(lines) + "\n" + rest[rest.index(TABLE_END) :])
    panels = {
        f"Speed-up over {baseline} (higher is better)": {row: [it.speed for it in means[row]] for row in means},
        f"Peak memory against {baseline} (lower is better)": {row: [it.memory for it in means[row]] for row in means},
    }
    (DOCS / "performance.svg").write_text(chart.bars(panels, names))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("interpreters", nargs="+", metavar="NAME=COMMAND")
    parser.add_argument("--only", action="append", metavar="NAME", help="a group or a program; may be repeated")
    parser.add_argument("--write", action="store_true", help="put the table and the chart in docs/performance.md")
    args = parser.parse_args()
    labelled = [word.split("=", 1) for word in args.interpreters]
    (baseline, *names), commands = [parts[0] for parts in labelled], [parts[-1] for parts in labelled]
    programs = [it for it in read_programs() if not args.only or {it.group, it.name} & set(args.only)]
    if not names or not programs:
        parser.error("there must be at least two interpreters, and a program from programs.txt")
    if not PACKAGES.exists():
        install()

    headings = ["Program", *(f"{name}'s {figure}" for figure in ("speed-up", "memory") for name in names)]
    lines = [f"| {' | '.join(headings)} |", "|---" * len(headings) + "|"]
    print(lines[0])
    groups: dict[str, list[list[Ratios]]] = {}
    for number, program in enumerate(programs, 1):
        ratios = compare(commands, program)
        groups.setdefault(program.group, []).append(ratios)
        lines.append(format_row(program.name, ratios))
        print(f"{lines[-1]} {number}/{len(programs)}", flush=True)
    groups["all"] = [ratios for rows in groups.values() for ratios in rows]
    means = {group: mean(rows) for group, rows in groups.items()}
    summary = [format_row(f"**Mean of {group} ({len(groups[group])})**", means[group]) for group in groups]
    print(*summary, sep="\n")
    if args.write:
        write_docs(lines[:2] + summary + lines[2:], means, baseline, names)


if __name__ == "__main__":
    main()
