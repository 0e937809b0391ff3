"""Time a hot loop that calls a C function of two arguments, through a manifest, ctypes and cffi.

    taipan benchmarks/foreign_calls.py [--cpython PATH] [--pypy PATH]

Each way runs in a process of its own. Every call needs the result of the one before, so none can be skipped.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

LIBRARY = "long mix(long total, long item) { return (total ^ item) & 0xffffff; }"

MANIFEST = """
library: libmix.so
intrinsics:
  - {name: cautious, impl: mix, signature: {ret: i64, args: [i64, i64]}}
  - {name: safe, impl: mix, signature: {ret: i64, args: [i64, i64]}, safe_intrinsic: true}
"""

INTRINSIC = "import taipan.intrinsics; mix = taipan.intrinsics.load('mix.yaml').{}"
CTYPES = "import ctypes as c; mix = c.CDLL('./libmix.so').mix; mix.restype = c.c_long; mix.argtypes = [c.c_long] * 2"
CFFI = "import cffi; ffi = cffi.FFI(); ffi.cdef('long mix(long, long);'); mix = (lib := ffi.dlopen('./libmix.so')).mix"

TIMING = """
import time

def seconds(calls):
    start, total = time.process_time(), 0
    for item in range(calls):
        total = mix(total, item)
    elapsed = time.process_time() - start
    assert total == 0
    return elapsed

calls = 1024
while seconds(calls) < 0.1:
    calls *= 2
print(min(seconds(calls) for _ in range(5)) / calls * 1e9)
"""


def nanoseconds(folder: str, command: list[str], setup: str) -> float:
    return float(subprocess.check_output([*command, "-c", setup + TIMING], cwd=folder))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cpython", type=lambda path: str(Path(path).absolute()))
    parser.add_argument("--pypy", type=lambda path: str(Path(path).absolute()))
    args = parser.parse_args()
    ways = {
        "manifest, safe_intrinsic": ([sys.executable], INTRINSIC.format("safe")),
        "manifest, default flags": ([sys.executable], INTRINSIC.format("cautious")),
        "manifest, JIT off": ([sys.executable, "-X", "jit=off"], INTRINSIC.format("safe")),
        "ctypes on Taipan": ([sys.executable], CTYPES),
        "ctypes on CPython": ([args.cpython], CTYPES),
        "cffi on PyPy": ([args.pypy], CFFI),
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "mix.c").write_text(LIBRARY)
        Path(folder, "mix.yaml").write_text(MANIFEST)
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-o", "libmix.so", "mix.c"], cwd=folder, check=True)
        times = {name: nanoseconds(folder, command, setup) for name, (command, setup) in ways.items() if command[0]}
    for name, each in times.items():
        print(f"{name:<26}{each:8.1f} ns a call {each / times['manifest, safe_intrinsic']:8.1f}x")


if __name__ == "__main__":
    main()
