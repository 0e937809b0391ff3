"""The comparison of random programs catches each fault that is planted in the compiler, and reduces a program.

If a change to the programs' writer or to the compiler moves the faults, this searches on from the seeds below.
"""

import sys
import warnings

from random_programs import first_difference, reduce, write

# For each fault, a seed at or soon after which it shows.
FAULTS = {"overflow": 63, "release": 60, "compare": 68}
MOST_PROGRAMS = 400
SOUND = [sys.executable, "-X", "jit=off"]


def catch(commands, first):
    for program in map(write, range(first, first + MOST_PROGRAMS)):
        if first_difference(commands, [program]):
            return program
    raise AssertionError(f"nothing showed the fault in {commands[1]}")


warnings.simplefilter("ignore", SyntaxWarning)
for fault, first in FAULTS.items():
    commands = [SOUND, ["env", f"TAIPAN_STRESS=miscompile-{fault}", sys.executable, "-X", "jit=eager"]]
    source, calls = catch(commands, first)

reduced = reduce(commands, source, calls)
assert "<=" in reduced and len(reduced) < len(source) and first_difference(commands, [(reduced, calls)]), reduced
assert not first_difference([SOUND, [sys.executable, "-X", "jit=eager"]], [(reduced, calls)]), reduced
