"""Time the compiler on a standard library.

    taipan benchmarks/compile.py [FOLDER]

Give two interpreters the same folder to compare them. The default is the running interpreter's own library.
"""

import sys
import sysconfig
import time
import warnings
from pathlib import Path

ROUNDS = 3
SKIPPED = {"site-packages", "test"}


def read_sources(root: Path) -> dict[str, bytes]:
    files = (path for path in sorted(root.rglob("*.py")) if SKIPPED.isdisjoint(path.relative_to(root).parts))
    return {str(path): path.read_bytes() for path in files}


def seconds_to_compile(sources: dict[str, bytes]) -> float:
    start = time.process_time()
    for name, source in sources.items():
        compile(source, name, "exec", dont_inherit=True)
    return time.process_time() - start


def main() -> None:
    root = Path(sys.argv[1] if len(sys.argv) > 1 else sysconfig.get_path("stdlib"))
    sources = read_sources(root)
    if not sources:
        sys.exit(f"no Python files under {root}")
    warnings.simplefilter("ignore")
    best = min(seconds_to_compile(sources) for _ in range(ROUNDS))
    lines = sum(source.count(b"\n") for source in sources.values())
    print(f"{len(sources)} files, {lines:,} lines: {best:.3f} s, {lines / best:,.0f} lines a second")


if __name__ == "__main__":
    main()
