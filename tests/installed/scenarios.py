"""Uses Taipan as a newcomer would, from its two packages, in an empty home. It installs from PyPI.

    python3 tests/installed/scenarios.py FOLDER_OF_PACKAGES [SCENARIO...]
"""

import contextlib
import json
import os
import shlex
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PACKAGES = Path(sys.argv[1]).resolve()
ROOT = Path(__file__).resolve().parents[2]
IS_TAIPAN = "import sys; print(hasattr(sys.implementation, '_taipan'))"
SCENARIOS = {}


def scenario(function):
    SCENARIOS[function.__name__] = function


def run(command, stdin="", status=0):
    ended = subprocess.run(command, shell=True, input=stdin, text=True, capture_output=True, timeout=600)
    assert ended.returncode == status, f"{command} ended with {ended.returncode}:\n{ended.stdout}{ended.stderr}"
    return ended.stdout


def is_taipan(python):
    return run(f"{python} -c {shlex.quote(IS_TAIPAN)}") == "True\n"


def environment(requirements):
    run(f"uv venv --python taipan env && uv pip install --python env/bin/python {requirements}")


@contextlib.contextmanager
def serving(command):
    """Starts a server on a free port of the loopback interface, and gives a function that fetches from it."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen(shlex.split(command.format(port=port)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with contextlib.suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield lambda path: opener.open(f"http://127.0.0.1:{port}{path}").read().decode()
        finally:
            server.terminate()


@scenario
def archive():
    run(f"tar xf {PACKAGES}/taipan-*.tar.gz && mv taipan-* 'moved elsewhere'")
    taipan = shlex.quote(os.path.abspath("moved elsewhere/bin/taipan"))
    libraries = {line.split()[0].split(".")[0] for line in run(f"ldd {taipan}").splitlines() if "=>" in line}
    assert libraries <= {"libc", "libm", "libgcc_s"}, libraries
    os.mkdir("home")
    with ThreadPoolExecutor() as racers:
        assert all(racers.map(is_taipan, [f"HOME=$PWD/home {taipan}"] * 3))
    assert is_taipan(f"HOME=/nonexistent TMPDIR=$PWD {taipan}")


@scenario
def pip():
    run("taipan -m venv env && env/bin/pip install cowsay")
    assert "moo" in run("env/bin/cowsay -t moo") and is_taipan("env/bin/python")


@scenario
def extension():
    """This needs CPython 3.14 on the path, with its headers."""
    environment("pip")
    build = "env/bin/pip install --no-cache-dir --no-binary markupsafe markupsafe"
    run(f"{build} && env/bin/python -c 'import markupsafe._speedups'")


@scenario
def uv():
    assert is_taipan("uv run --python taipan --with six --no-project python")


@scenario
def tox():
    Path("tox.ini").write_text(f"[testenv]\nskip_install = true\ncommands = python -c {shlex.quote(IS_TAIPAN)}\n")
    environment("tox")
    assert "\nTrue\n" in run("env/bin/tox -e py")


@scenario
def testing():
    Path("test_it.py").write_text("def test_sum():\n    if not __name__:\n        print()\n    assert sum([1, 2]) == 4\n")
    environment("pytest coverage")
    assert "assert 3 == 4" in run("env/bin/coverage run -m pytest", status=1)
    assert "75%" in run("env/bin/coverage report --include test_it.py")
    assert "(Pdb) 42" in run("env/bin/pytest --pdb", stdin="p 6 * 7\nq\n", status=2)


@scenario
def linting():
    Path("it.py").write_text("x:int='a'\n")
    environment("mypy black")
    assert "Incompatible types" in run("env/bin/mypy it.py", status=1)
    run("env/bin/black it.py")
    assert Path("it.py").read_text() == 'x: int = "a"\n'


@scenario
def notebooks():
    environment("ipykernel")
    assert "Out[1]: 42" in run("env/bin/ipython --simple-prompt", stdin="6 * 7\n")
    Path("cell.py").write_text(IS_TAIPAN)
    assert run("env/bin/jupyter-run cell.py") == "True\n"


@scenario
def django():
    environment("django")
    run("env/bin/django-admin startproject shop . && env/bin/python manage.py migrate")
    with serving("env/bin/python manage.py runserver --noreload 127.0.0.1:{port}") as get:
        assert "csrfmiddlewaretoken" in get("/admin/login/")


@scenario
def fastapi():
    Path("app.py").write_text(
        "import fastapi\napp = fastapi.FastAPI()\n@app.get('/square/{n}')\ndef square(n: int): return {'square': n * n}\n"
    )
    environment("fastapi 'uvicorn[standard]'")
    with serving("env/bin/uvicorn app:app --host 127.0.0.1 --port {port}") as get:
        assert [json.loads(get(f"/square/{n}"))["square"] for n in range(200)] == [n * n for n in range(200)]


@scenario
def cluster():
    environment("'dask[distributed]'")
    example = ROOT / "examples/cluster.py"
    assert run(f"env/bin/python {example} env/bin/python env/bin/python").count("511935 takes 469 steps") == 2


with tempfile.TemporaryDirectory() as home:
    run(f"{sys.executable} -m venv {home}/tools && {home}/tools/bin/pip install uv {PACKAGES}/taipan-*.whl")
    for name in [name for name in os.environ if name.startswith(("PYTHON", "TAIPAN", "XDG_"))]:
        del os.environ[name]
    os.environ |= {"HOME": home, "PATH": f"{home}/tools/bin:{os.environ['PATH']}"}
    for name in sys.argv[2:] or SCENARIOS:
        os.mkdir(f"{home}/{name}")
        with contextlib.chdir(f"{home}/{name}"):
            SCENARIOS[name]()
        print(name, "works", flush=True)
