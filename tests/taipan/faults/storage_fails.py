"""A full disk, a closed pipe, and death during the first start or a cache write lose nothing and break nothing.

A limit on the size of files stands in for the disk. A write past it fails if SIGXFSZ is ignored, and kills if it is not.
"""

import os
import resource
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

SMALL = 4096


def run(program, *, on_full=None, stdout=subprocess.PIPE, **variables):
    def limit():
        signal.signal(signal.SIGXFSZ, on_full)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (SMALL, SMALL))

    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")} | variables
    return subprocess.run(
        [sys.executable, "-c", program], stdout=stdout, stderr=subprocess.PIPE, text=True, cwd=folder, env=environment,
        preexec_fn=None if on_full is None else limit,
    )


def lost_output_is_reported():
    reader, writer = os.pipe()
    os.close(reader)
    with open("/dev/full", "w") as full, open(writer, "w") as closed:
        for sink, error in (full, "No space left"), (closed, "BrokenPipeError"):
            at_exit, at_once = run("print(1)", stdout=sink), run("while True: print(1)", stdout=sink)
            assert at_exit.returncode == 120 and error in at_exit.stderr, at_exit
            assert at_once.returncode in (1, 120) and error in at_once.stderr, at_once
    forgotten = run("open('data', 'w').write('x' * 5000)", on_full=signal.SIG_IGN)
    assert "File too large" in forgotten.stderr and (folder / "data").read_text() == "x" * SMALL, forgotten


def cache_is_whole_or_absent():
    (folder / "large.py").write_text(f"text = {'x' * 2 * SMALL!r}")
    program = "import large; print(len(large.text))"
    full = run(program, on_full=signal.SIG_IGN)
    killed = run("import signal; signal.signal(signal.SIGXFSZ, signal.SIG_DFL); " + program, on_full=signal.SIG_IGN)
    assert killed.returncode == -signal.SIGXFSZ and not list(folder.glob("__pycache__/*.pyc")), killed
    assert full.stdout == run(program).stdout == run(program).stdout == f"{2 * SMALL}\n"
    assert list(folder.glob("__pycache__/*.pyc"))


def first_start_can_be_tried_again():
    places, store = {"XDG_DATA_HOME": str(folder), "TMPDIR": str(folder)}, folder / "taipan"
    full = run("", on_full=signal.SIG_IGN, **places)
    assert full.returncode == 1 and "cannot unpack the standard library" in full.stderr, full
    assert not list(store.iterdir())
    assert run("", on_full=signal.SIG_DFL, **places).returncode == -signal.SIGXFSZ
    [abandoned] = store.iterdir()
    os.utime(abandoned, (0, 0))
    assert run("import zoneinfo; print(zoneinfo.__file__)", **places).stdout.startswith(str(store))
    assert not abandoned.exists()


with tempfile.TemporaryDirectory() as name:
    folder = Path(name).resolve()
    lost_output_is_reported()
    cache_is_whole_or_absent()
    first_start_can_be_tried_again()
