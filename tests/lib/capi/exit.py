"""Py_Exit, and printing a SystemExit, run the exit functions and flush the streams before they end the process."""

# Not under stress: leaks, since the call that exits still holds its function.

import subprocess
import sys

for leave in ["pythonapi.Py_Exit(3)", "pythonapi.PyRun_SimpleString(b'raise SystemExit(3)')"]:
    script = f"import atexit; from ctypes import pythonapi; atexit.register(print, 'last'); print('first'); {leave}; print('no')"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (3, "first\nlast\n", ""), done
