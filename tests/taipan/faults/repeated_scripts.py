"""Running a script again and again leaves no more objects alive each time, of whatever class.

    taipan repeated_scripts.py [SCRIPT...]
"""

import gc
import runpy
import sys
from pathlib import Path

WARM_UPS, RUNS = 3, 4


def objects_after(script):
    runpy.run_path(str(script), run_name="__main__")
    sys._clear_internal_caches()
    gc.collect()
    return sys.getallocatedblocks()


def least_growth(script):
    """Caches fill now and then, but a leak shows in every run."""
    counts = [objects_after(script) for _ in range(WARM_UPS + RUNS)][WARM_UPS:]
    return min(after - before for before, after in zip(counts, counts[1:]))


scripts = [*map(Path, sys.argv[1:])] or sorted(Path(__file__).parents[2].glob("lang/frames/*.py"))
assert scripts
for script in scripts:
    sys.argv[:], sys.path[0] = [str(script)], str(script.parent)
    growth = least_growth(script)
    assert growth <= 0, f"{script} leaks {growth} objects a run"
