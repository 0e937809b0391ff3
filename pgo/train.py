"""Remake taipan.profdata and order.txt, which guide release builds.

    python3 pgo/train.py

It builds an instrumented Taipan and runs real programs on it, none of which is a benchmark. Then it builds one with
that profile, to see which code start-up runs. It needs nm, and the llvm-profdata of the LLVM that `rustc -vV` names;
set LLVM_PROFDATA if that is not the one on the path.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import tripwires

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
TAIPAN = ROOT / "target" / "instrumented" / "release" / "taipan"
GUIDED = ROOT / "target" / "guided" / "release" / "taipan"
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "TAIPAN"))}
PROFDATA = os.environ.get("LLVM_PROFDATA", "llvm-profdata")

# A function in the profile with a low count is compiled as cold code, whereas one that is absent is compiled as usual.
LEAST_COUNT = 200
TEXT_HEADER = ":ir\n"
# Rust's own library, mimalloc and the compiler's routines are not instrumented, and every program uses them.
UNPROFILED = re.compile(r"_R\S+|_*mi_\S+|chacha\S+|__\w+[dt]i[23]")
# Except for the parts that print a backtrace.
FOR_BACKTRACES = re.compile("addr2line|backtrace|demangle|gimli|miniz")

START_UP = "-c pass"
# These are over in a moment, but people run the like all day.
SHORT_COMMANDS = [START_UP, "-m unittest --help", "-m http.server --help", "-m platform", "-m pytest --version"]
SHORT_WEIGHT = 20
SCRIPT = "{root}/pgo/script.py"

PYTEST = "-m pytest -q -p no:cacheprovider --pyargs"
COMMANDS = [
    SCRIPT,
    f"{PYTEST} networkx.algorithms.shortest_paths networkx.algorithms.tree.tests.test_mst networkx.classes",
    f"{PYTEST} numpy._core.tests.test_indexing numpy.lib.tests.test_shape_base toolz",
    "-m pyflakes {lib}/asyncio {lib}/email {lib}/xml",
    "-m pycodestyle --select=E7 -qq {lib}/argparse.py {lib}/typing.py {lib}/inspect.py",
    "-m pygments -f html {lib}/_pydecimal.py",
    "-m markdown -x tables -x fenced_code {root}/ARCHITECTURE.md",
    "-m cProfile {root}/pgo/script.py --hours 3",
    "-m trace --count --coverdir coverage {root}/pgo/script.py --hours 1",
    "-m rich",
    "-m pydoc unittest argparse",
    "-m ast {lib}/tarfile.py",
    "-m dis {lib}/inspect.py",
    "-m doctest {lib}/statistics.py",
    "-m tarfile --create library.tar.gz {lib}/encodings",
    "{root}/pgo/library.py {lib}",
    "-X jit=off {root}/pgo/library.py {lib}/asyncio",
]


def raw_profiles(folder: Path, command: str) -> Path:
    return folder / f"profiles-{[*COMMANDS, *SHORT_COMMANDS].index(command)}"


def run_programs(folder: Path) -> None:
    packages = folder / "packages"
    install = ["install", "--quiet", "--no-compile", "--only-binary", ":all:", "--python-version", "3.14"]
    subprocess.run(
        [sys.executable, "-m", "pip", *install, "--target", packages, "--requirement", HERE / "requirements.txt"],
        check=True,
    )
    environment = ENVIRONMENT | {"PYTHONPATH": str(packages), "LLVM_PROFILE_FILE": str(folder / "unpacking")}
    lib = subprocess.check_output([TAIPAN, "-c", "import sys; print(sys._stdlib_dir)"], env=environment, text=True)

    def run(command: str) -> None:
        arguments = [word.format(lib=lib.strip(), root=ROOT) for word in command.split()]
        own = environment | {"LLVM_PROFILE_FILE": str(raw_profiles(folder, command) / "%m.profraw")}
        status = subprocess.call([TAIPAN, *arguments], cwd=folder, env=own, stdout=subprocess.DEVNULL)
        # The linters exit with 1 when they have something to say.
        if status not in (0, 1):
            sys.exit(f"taipan {command} ended with {status}")

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(run, COMMANDS))
        list(pool.map(run, SHORT_COMMANDS))


def read_records(*arguments: str | Path) -> list[str]:
    """A record in LLVM's text format for each function; with `--sparse`, for each that ran."""
    text = subprocess.check_output([PROFDATA, "merge", "--text", *arguments], text=True)
    return [record.strip() for record in text.partition(TEXT_HEADER)[2].split("\n\n") if record.strip()]


def highest_count(record: str) -> int:
    counters = record.partition("# Counter Values:\n")[2].partition("#")[0]
    return max(map(int, counters.split()), default=0)


def entry(symbol: str, module: str) -> str:
    """The symbol, followed by the suffix that LLVM makes of its module's name if it is private."""
    return f"{symbol} {re.sub(r'[^0-9A-Za-z]', '_', module)}".strip()


def functions(records: list[str]) -> set[str]:
    names = (record.partition("\n")[0].rpartition(";") for record in records)
    return {entry(symbol, module) for module, _, symbol in names}


def unprofiled_functions() -> set[str]:
    found, module = set(), ""
    # In the table's own order, a module's name comes before its private symbols.
    for line in subprocess.check_output(["nm", "--debug-syms", "--no-sort", TAIPAN], text=True).splitlines():
        kind, _, symbol = line[17:].partition(" ")
        if kind == "a":
            module = symbol
        elif kind in "tT" and UNPROFILED.fullmatch(symbol) and not FOR_BACKTRACES.search(symbol):
            found.add(entry(symbol, module if kind == "t" else ""))
    return found


def look(record: str) -> tuple[str, str]:
    """A function's name without its hash, and the hash of its control flow."""
    name, _, flow = record.splitlines()[:3]
    return re.sub(r"17h[0-9a-f]{16}E$", "", name), flow


def write_profile(folder: Path) -> None:
    weights = dict.fromkeys(COMMANDS, 1) | dict.fromkeys(SHORT_COMMANDS, SHORT_WEIGHT)
    inputs = [f"--weighted-input={weight},{raw_profiles(folder, command)}" for command, weight in weights.items()]
    telling = [record for record in read_records("--sparse", *inputs) if highest_count(record) >= LEAST_COUNT]
    (folder / "telling").write_text(TEXT_HEADER + "\n\n".join(telling) + "\n")
    subprocess.run([PROFDATA, "merge", "--output", HERE / "taipan.profdata", folder / "telling"], check=True)


def start_up_symbols() -> set[str]:
    # The first run unpacks the library.
    subprocess.run([GUIDED, *START_UP.split()], env=ENVIRONMENT, check=True)
    return tripwires.symbols_run(GUIDED, START_UP.split(), ENVIRONMENT)


def write_order(folder: Path) -> None:
    """What start-up uses comes first, then what a script does, and then the rest by how many programs use it.

    In order of name, a crate's functions stay together.
    """
    ran = {command: read_records("--sparse", raw_profiles(folder, command)) for command in COMMANDS + SHORT_COMMANDS}
    # LLVM keeps only one of identical functions, so one that never ran may stand for one that did.
    looks = set(map(look, ran[SCRIPT]))
    ran[SCRIPT] = [record for record in read_records(raw_profiles(folder, SCRIPT)) if look(record) in looks]
    used = {command: functions(records) for command, records in ran.items()}
    users = Counter(function for some in used.values() for function in some)
    by_use = sorted(users, key=lambda function: (-users[function], function))
    first = [*sorted(start_up_symbols()), *sorted(unprofiled_functions()), *sorted(used[SCRIPT])]
    heading = "# Generated by train.py: the linker puts these functions first, so that a program touches few pages."
    (HERE / "order.txt").write_text("\n".join([heading, *dict.fromkeys(first + by_use), ""]))


def build(executable: Path, **variables: str) -> None:
    command = ["cargo", "build", "--release", "--target-dir", str(executable.parents[1])]
    subprocess.run(command, cwd=ROOT, env=os.environ | variables, check=True)


def main() -> None:
    build(TAIPAN, TAIPAN_INSTRUMENT="1")
    with tempfile.TemporaryDirectory() as folder:
        run_programs(Path(folder))
        write_profile(Path(folder))
        build(GUIDED)
        write_order(Path(folder))


if __name__ == "__main__":
    main()
