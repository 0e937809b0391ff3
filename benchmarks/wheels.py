"""Time calls into stock binary wheels under two interpreters, and see whether a million calls grow memory.

Usage: python3.14 benchmarks/wheels.py FOLDER BASELINE OTHER [PATTERN]

FOLDER holds numpy, pandas, pydantic, orjson, msgpack and lxml, as `pip install --target` leaves them. Each case runs
in a process of its own, and both interpreters must agree on its result. A ratio above 1 means OTHER is faster.
"""

import json
import os
import re
import resource
import shlex
import statistics
import subprocess
import sys
import time
from typing import Any

NUMPY = "import numpy as np; a = np.arange(8.0); b = a + 1"
RECORDS = "records = [{'id': i, 'name': f'user{i}', 'score': i / 7, 'tags': [i, i + 1000, 3]} for i in range(1000)]"
MODEL = "import pydantic\nclass User(pydantic.BaseModel):\n id: int\n name: str\n score: float\n tags: list[int]"
FRAME = "import numpy as np, pandas as pd; n = np.arange(20000); frame = pd.DataFrame({'key': n % 97, 'x': n * 0.5})"
DOCUMENT = "from lxml import etree; root = etree.XML('<r>' + '<i n=\"1\">text</i>' * 1000 + '</r>')"

# Each case is its set-up, the expression to time, and how many times to evaluate it.
CASES: dict[str, tuple[str, str, int]] = {
    "numpy operators": (NUMPY, "a * 2.5 + b", 100_000),
    "numpy functions": (NUMPY, "np.dot(np.sqrt(a), np.zeros(8))", 100_000),
    "numpy methods": (NUMPY, "a.reshape(2, 4).sum()", 50_000),
    "numpy items": (NUMPY, "float(a[i & 7] * a.size)", 500_000),
    "numpy large temporaries": ("import numpy as np; a = np.arange(1e6)", "(a * 2 + a - 1)[-1]", 40),
    "numpy array of a new list": ("import numpy as np", "np.array([j * 0.5 for j in range(1_000_000)]).sum()", 2),
    "numpy array of a kept list": ("import numpy as np; data = list(range(1_000_000))", "np.array(data).sum()", 3),
    "pandas group-by": (FRAME, "frame.groupby('key')['x'].agg(['sum', 'mean']).iloc[5, 0]", 150),
    "pydantic validation": (f"{MODEL}\n{RECORDS}", "User(**records[i % 1000])", 100_000),
    "orjson round trip": (f"import orjson; {RECORDS}", "orjson.loads(orjson.dumps(records))[-1]", 300),
    "msgpack round trip": (f"import msgpack; {RECORDS}", "msgpack.unpackb(msgpack.packb(records))[-1]", 150),
    "lxml traversal": (DOCUMENT, "sum(len(item.text) + len(item.get('n')) for item in root)", 300),
}
MEMORY = (NUMPY, "(a[i & 7] + np.array([i, 0.5]).take(0), a.item(1))", 1_000_000)


def measure(setup: str, expression: str, rounds: int) -> tuple[float, int, str]:
    """Give the least processor time of three runs, the kilobytes gained after the first, and the last result."""
    scope: dict[str, Any] = {}
    exec(f"{setup}\ndef run():\n for i in range({rounds}): result = {expression}\n return result", scope)
    times, peaks = [], []
    for _ in range(3):
        start = time.process_time()
        result = scope["run"]()
        times.append(time.process_time() - start)
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    return min(times), peaks[-1] - peaks[0], repr(result)


def measure_with(python: str, folder: str, case: tuple[str, str, int]) -> list[Any]:
    environment = os.environ | {"PYTHONPATH": folder, "OMP_NUM_THREADS": "1"}
    output = subprocess.check_output([*shlex.split(python), __file__, json.dumps(case)], env=environment)
    return list(json.loads(output))


def compare(folder: str, baseline: str, other: str, pattern: str = "") -> None:
    ratios = []
    for name, case in CASES.items():
        if re.search(pattern, name):
            (before, _, expected), (after, _, result) = (measure_with(it, folder, case) for it in (baseline, other))
            if result != expected:
                sys.exit(f"{name}: {result} is not {expected}")
            ratios.append(before / after)
            print(f"{name:30} {ratios[-1]:5.2f}", flush=True)
    if not pattern:
        print(f"{'geometric mean':30} {statistics.geometric_mean(ratios):5.2f}")
        print(f"growth over two million more rounds: {measure_with(other, folder, MEMORY)[1]} kB")


if __name__ == "__main__":
    match sys.argv[1:]:
        case [case]:
            print(json.dumps(measure(*json.loads(case))))
        case [_, _, _] | [_, _, _, _]:
            compare(*sys.argv[1:])
        case _:
            sys.exit(__doc__)
