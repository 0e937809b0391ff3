"""taipan.jit, the report, and names for perf."""
import os
import subprocess
import sys

from taipan import jit

from _warm import failure


def double(n):
    return n * 2


def heat():
    for n in range(10**7):
        # A native caller, since a Python one would have it inlined.
        list(map(double, range(50)))
        if jit.is_compiled(double):
            return
    raise AssertionError("it was never compiled")


for _ in range(2):
    jit.enable()
    heat()
    assert jit.is_enabled() and jit.is_compiled(double.__code__) and jit.statistics()["Compiled"] > 0
    jit.disable()
    assert sum(map(double, range(20_000))) == 19_999 * 20_000
    assert not jit.is_enabled() and not jit.is_compiled(double)
assert "not builtin_function_or_method" in str(failure(jit.is_compiled, len))
assert jit.report() == ""

PROGRAM = """import os
def add(a, b):
    return a + b
list(map(add, range(9), range(9)))
add("a", "b")
print(os.getpid())
"""


def run(*options):
    return subprocess.run([sys.executable, "-X", "jit=eager", *options, "-c", PROGRAM], capture_output=True, text=True, check=True)


report = run("-X", "jit-report").stderr
assert "<string>:2 in add\n         1  compiled\n" in report, report
assert "<string>:3 in add\n         1  exited: a value had a class" in report, report

names = f"/tmp/perf-{int(run('-X', 'perf').stdout)}.map"
with open(names) as file:
    assert any(line.endswith(" py::add:<string>:2\n") for line in file)
os.remove(names)

assert "Compiled <string>:2 in add" in run("-X", "jit_log=code", "-X", "jit_backend=cranelift").stderr
