"""Whatever has something to do at exit does it, wherever it is kept."""

import pathlib
import subprocess
import sys
import tempfile

PROGRAMS = {
    "def f():\n try: yield\n finally: print('said')\nkept = f(); next(kept)": "said\n",
    "class A:\n def __del__(self): print('said')\ndef f(default=(A(),)): pass": "said\n",
    "import _weakref, sys\nclass A: pass\nkept = A(); sys.watch = _weakref.ref(kept, print)": "<weakref",
    "import _weakrefset, sys\nclass A:\n def __del__(self): print('said')\nkept = A(); sys.set = _weakrefset.WeakSet([kept])": "said\n",
    "import sys\nprint('said', end='')\nclass Sink: write = flush = lambda *_: None\nsys.stdout = Sink()": "said",
    "import sys\nsys.stdin = open(1, 'w', closefd=False); sys.stdin.write('said')": "said",
    "kept = [open(1, 'w', closefd=False)]; kept[0].write('said')": "said",
}


def run(*arguments):
    return subprocess.run([sys.executable, "-I", "-S", *arguments], capture_output=True, text=True, check=True)


for program, expected in PROGRAMS.items():
    assert run("-c", program).stdout.startswith(expected), program

assert "unclosed scandir" in run("-Wd", "-c", "import posix; kept = [posix.scandir()]").stderr
assert "unclosed <socket" in run("-Wd", "-c", "import _socket, warnings; kept = [_socket.socket()]").stderr

with tempfile.TemporaryDirectory() as folder:
    path = pathlib.Path(folder, "out")
    run("-c", "import sys; sys.stdout = sys.__stdout__ = open(sys.argv[1], 'w'); print('said')", path)
    assert path.read_text() == "said\n"
