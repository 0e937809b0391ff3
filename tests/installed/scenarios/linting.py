# Installs: mypy black
from pathlib import Path

from _user import expect, run, write

write("it.py", "import taipan.jit,taipan.intrinsics\nx:str=taipan.jit.is_enabled()\nreveal_type(taipan.intrinsics.Pointer(0).address)\n")
run("env/bin/python -m taipan.stubs")
expect("env/bin/mypy --strict it.py", 'expression has type "bool"', 'int"\nFound 1 error', status=1)
run("env/bin/black it.py")
assert "\nx: str = taipan.jit.is_enabled()\n" in Path("it.py").read_text()
