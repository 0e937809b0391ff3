"""Time pyperformance's compute kernels under several interpreters, whole process, start-up and warm-up included.

    pip install --no-deps --target FOLDER pyperformance==1.14.0 pyperf pyaes
    python3 benchmarks/kernels.py FOLDER python3.14 target/release/taipan "target/release/taipan -X jit=off"

The first interpreter is the baseline: each kernel gets as many loops as take it about two seconds.
"""

import argparse
import os
import shlex
import statistics
import subprocess
import time
from pathlib import Path

KERNELS = [
    *"barnes_hut chaos comprehensions coroutines crypto_pyaes deltablue fannkuch float generators go hexiom".split(),
    *"mdp meteor_contest nbody nqueens pidigits pyflate raytrace richards richards_super spectral_norm".split(),
    *(f"scimark {part}" for part in "fft lu monte_carlo sor sparse_mat_mult".split()),
]
TARGET_SECONDS = 2.0


def run(packages: Path, interpreter: str, kernel: str, loops: int) -> tuple[float, int]:
    """Return the wall time in seconds, and the peak resident size in KiB."""
    name, *arguments = kernel.split()
    program = packages / "pyperformance/data-files/benchmarks" / f"bm_{name}/run_benchmark.py"
    command = [*shlex.split(interpreter), str(program), *arguments, "--worker", f"--loops={loops}", "-n1", "-w0"]
    start = time.perf_counter()
    process = subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(packages)}, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, usage.ru_maxrss


def calibrate(packages: Path, interpreter: str, kernel: str) -> int:
    loops, overhead = 1, 0.0
    while (seconds := run(packages, interpreter, kernel, loops)[0]) < TARGET_SECONDS / 4:
        loops, overhead = loops * 4, overhead or seconds / 2
    return max(1, round(loops * TARGET_SECONDS / (seconds - overhead)))


def print_row(label: str, ratios: list[tuple[float, float]]) -> None:
    print(f"{label:26}" + "".join(f"{speed:9.2f}{memory:8.2f}" for speed, memory in ratios), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("packages", type=Path)
    parser.add_argument("baseline")
    parser.add_argument("interpreters", nargs="+")
    args = parser.parse_args()

    print(f"{'':26}" + f"{'speed-up':>9}{'memory':>8}" * len(args.interpreters))
    rows = []
    for kernel in KERNELS:
        loops = calibrate(args.packages, args.baseline, kernel)
        seconds, memory = run(args.packages, args.baseline, kernel, loops)
        results = [run(args.packages, interpreter, kernel, loops) for interpreter in args.interpreters]
        rows.append([(seconds / their_seconds, their_memory / memory) for their_seconds, their_memory in results])
        print_row(kernel, rows[-1])
    mean = statistics.geometric_mean
    columns = zip(*rows, strict=True)
    print_row("geometric mean", [(mean(r[0] for r in column), mean(r[1] for r in column)) for column in columns])


if __name__ == "__main__":
    main()
