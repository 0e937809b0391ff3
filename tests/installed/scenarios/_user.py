"""What the scenarios do at the shell."""

import contextlib
import os
import shlex
import socket
import subprocess
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

IS_TAIPAN = "import sys; print(hasattr(sys.implementation, '_taipan'))"


def run(command, stdin="", status=0):
    """Gives standard output and standard error together."""
    ended = subprocess.run(command, shell=True, input=stdin, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert ended.returncode == status, f"{command} ended with {ended.returncode}:\n{ended.stdout}"
    return ended.stdout


def expect(command, *pieces, **options):
    output = run(command, **options)
    for piece in pieces:
        assert piece in output, f"{command} did not say {piece!r}:\n{output}"


def expect_taipan(python):
    expect(f"{python} -c {shlex.quote(IS_TAIPAN)}", "True\n")


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def check_installation(launcher, executable):
    """What must hold however Taipan was installed."""
    assert os.geteuid() != 0
    launcher, executable = (shlex.quote(os.path.abspath(path)) for path in (launcher, executable))
    libraries = {line.split()[0].split(".")[0] for line in run(f"ldd {executable}").splitlines() if "=>" in line}
    assert "libc" in libraries and libraries <= {"libc", "libm", "libgcc_s"}, libraries

    def prefix(variables):
        code = "import asyncio, decimal, sqlite3, ssl, sys; print(sys.prefix, end='')"
        return Path(run(f"{variables} {launcher} -c {shlex.quote(code)}"))

    run("mkdir fresh spare && mkdir -m 555 read-only")
    with ThreadPoolExecutor(4) as racers:
        [agreed] = set(racers.map(prefix, ["HOME=$PWD/fresh"] * 4))
    assert sorted(os.listdir("fresh/.local/share/taipan")) == ["packages", agreed.name]

    # A home that turns read-only still serves what it has.
    run("chmod -R a-w fresh")
    assert prefix("HOME=$PWD/fresh") == agreed
    run("chmod -R u+w fresh")

    for home in "HOME=$PWD/read-only", "HOME=/nonexistent":
        assert prefix(f"{home} TMPDIR=$PWD/spare").is_relative_to(Path("spare").absolute())
    run(f"HOME=$PWD/read-only TMPDIR=$PWD/spare {launcher} -m venv --without-pip own")
    expect_taipan("HOME=$PWD/read-only TMPDIR=$PWD/spare own/bin/python")
    expect(f"HOME=$PWD/read-only TMPDIR=$PWD/read-only {launcher} -c pass", "cannot unpack", status=1)


@contextlib.contextmanager
def serving(command, port):
    """Starts a server on the loopback interface, and gives a function that fetches from it."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor())
    with subprocess.Popen(shlex.split(command)) as server:
        try:
            while server.poll() is None:
                with contextlib.suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)

            def fetch(path, body=None, headers={}):
                with opener.open(urllib.request.Request(f"http://127.0.0.1:{port}{path}", body, headers)) as reply:
                    return reply.read().decode()

            yield fetch
        finally:
            server.terminate()
