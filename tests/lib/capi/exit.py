"""Py_Exit runs the exit functions and flushes the streams before it ends the process."""

import subprocess
import sys

script = "import atexit, ctypes; atexit.register(print, 'last'); print('first'); ctypes.pythonapi.Py_Exit(3); print('no')"
done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
assert (done.returncode, done.stdout, done.stderr) == (3, "first\nlast\n", ""), done
