"""The mode comes from -X jit or TAIPAN_JIT, and hot code really runs as machine code."""
import os
import subprocess
import sys

PROGRAM = """
import sys
def active(): return sys._jit.is_active()
def search(limit):
    for _ in range(limit):
        if active(): return True
    return False
print(sys._jit.is_enabled(), search(int(sys.argv[1])))
"""


def run(limit, *options, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "TAIPAN_JIT"} | variables
    return subprocess.run([sys.executable, *options, "-c", PROGRAM, str(limit)], env=environment, capture_output=True, text=True)


assert run(10**9).stdout == "True True\n"
assert run(10).stdout == "True False\n"
assert run(10, TAIPAN_JIT="eager").stdout == "True True\n"
assert run(10**5, TAIPAN_JIT="off").stdout == "False False\n"
assert run(10**5, "-X", "jit=off", TAIPAN_JIT="eager").stdout == "False False\n"
assert run(10, "-E", TAIPAN_JIT="off").stdout == "True False\n"
refused = run(1, TAIPAN_JIT="fast")
assert refused.returncode != 0 and "must be on, off or eager, not 'fast'" in refused.stderr
