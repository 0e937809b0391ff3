"""Build Taipan's packages, install them, and use them as a newcomer would. It installs from PyPI and conda-forge.

Each script in `scenarios` runs on the installed Taipan, as a user who is not root, where the checkout and cargo's
registry cannot be seen. Its first lines may ask for more:

    # Installs: REQUIREMENTS    it runs in an environment, `env`, that has these
    # Needs: network            otherwise it has only a loopback interface of its own
    # Needs: cpython            CPython 3.14 is in /tmp/cpython
    # Needs: cargo              `cargo install` has put the last commit in /tmp/cargo
    # Needs: embedder           examples/embed.rs is built, as /tmp/embedder
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
sys.path.insert(0, str(ROOT / "packaging"))
import build

SCENARIOS = {script.stem: script for script in sorted(HERE.glob("scenarios/[!_]*.py"))}
QUICK = ["archive", "embedding", "missing_headers", "pip", "repl", "testing", "upgrade", "uv", "wheel"]
UV = "uv==0.14.0"
NOBODY = 65534
IS_ROOT = os.geteuid() == 0
CARGO_HOME = os.environ.get("CARGO_HOME", Path.home() / ".cargo")
HIDDEN = [ROOT, CARGO_HOME, "/usr/include/python3.14", "/usr/local/include/python3.14"]


def asks(name, field):
    return " ".join(re.findall(f"^# {field}: (.*)", SCENARIOS[name].read_text(), re.MULTILINE)).split()


def any_needs(names, what):
    return any(what in asks(name, "Needs") for name in names)


def install(place, executable):
    """Fills the folder that scenarios know as /tmp."""
    place.chmod(0o1777)
    for folder in "bin", "cpython", "home", "packages":
        (place / folder).mkdir()
    if IS_ROOT:
        os.chown(place / "home", NOBODY, NOBODY)
    _, wheel = build.write_packages(executable, place / "packages")
    subprocess.run([sys.executable, "-m", "venv", place / "tools"], check=True)
    subprocess.run([place / "tools/bin/pip", "install", "--quiet", UV, wheel], check=True)
    for program in "taipan", "uv":
        (place / "bin" / program).symlink_to(f"../tools/bin/{program}")
    shutil.copytree(HERE / "scenarios", place / "scenarios")
    shutil.copy(ROOT / "examples/cluster.py", place / "cluster_example.py")


def install_with_cargo(place):
    command = ["cargo", "install", "--locked", "--git", ROOT.as_uri(), "taipan", "--root", place / "cargo"]
    subprocess.run([*command, "--target-dir", build.TARGET / "cargo-install"], cwd=place, check=True)


def build_embedder(place):
    """As hastily as `.ci/run` builds the tests, and with the same work to reuse."""
    command = ["cargo", "build", "--locked", "--workspace", "--profile", "quick", "--example", "embed"]
    hasty = {"CARGO_PROFILE_QUICK_OPT_LEVEL": "0", "CARGO_INCREMENTAL": "0"}
    subprocess.run([*command, "--target-dir", build.TARGET], cwd=ROOT, env=os.environ | hasty, check=True)
    shutil.copy(build.TARGET / "quick/examples/embed", place / "embedder")


def as_newcomer(place, command, has_network, cpython=None):
    """Runs a shell command in namespaces of its own. Whatever it starts ends with it."""
    unshare = ["unshare", "--mount", "--pid", "--kill-child", "--mount-proc"]
    if IS_ROOT:
        demote = f"setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups"
    else:
        unshare += ["--map-current-user", "--keep-caps"]
        demote = "setpriv --ambient-caps=-all --inh-caps=-all"
    steps = []
    if not has_network:
        unshare.append("--net")
        steps.append("ip link set lo up")
    if cpython:
        steps.append(shlex.join(["mount", "--bind", str(cpython), str(place / "cpython")]))
    steps.append(shlex.join(["mount", "--rbind", str(place), "/tmp"]))
    for folder in map(shlex.quote, map(str, HIDDEN)):
        steps.append(f"if [ -d {folder} ]; then mount -t tmpfs hidden {folder}; fi")
    steps += ["cd /tmp/home", f"{demote} timeout 600 sh -ec {shlex.quote(command)}"]
    personal = ("PYTHON", "TAIPAN", "XDG_", "TMP", "VIRTUAL_ENV", "CONDA", "NO_COLOR", "FORCE_COLOR", "LOGNAME", "USER")
    variables = {name: value for name, value in os.environ.items() if not name.startswith(personal)}
    variables |= {"HOME": "/tmp/home", "PATH": "/tmp/bin:/usr/bin:/bin:/usr/sbin:/sbin", "TERM": "xterm-256color"}
    subprocess.run(
        [*unshare, "sh", "-ec", "\n".join(steps)],
        env=variables, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=True,
    )


def passes(name, place, cpython):
    needs, requirements = asks(name, "Needs"), asks(name, "Installs")
    enter = f"mkdir -p {name}; cd {name}"
    start = time.monotonic()
    try:
        if requirements:
            prepare = f"uv venv --python taipan env; uv pip install --python env {shlex.join(requirements)}"
            as_newcomer(place, f"{enter}; {prepare}", has_network=True)
        command = f"{enter}; {'env/bin/python' if requirements else 'taipan'} /tmp/scenarios/{name}.py"
        as_newcomer(place, command, "network" in needs, cpython if "cpython" in needs else None)
    except subprocess.CalledProcessError as error:
        print(f"{name} FAILED with status {error.returncode}:\n{error.output.decode(errors='replace')}", flush=True)
        return False
    print(f"{name} passed in {time.monotonic() - start:.0f} s", flush=True)
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="SCENARIO", help=f"default: all of {', '.join(SCENARIOS)}")
    parser.add_argument("--quick", action="store_true", help=f"run {', '.join(QUICK)}")
    parser.add_argument("--skip", action="append", default=[], choices=SCENARIOS, metavar="SCENARIO")
    parser.add_argument("--executable", type=Path, help="package this, and do not build one")
    parser.add_argument("--cpython", type=Path, metavar="PREFIX", help="of a CPython 3.14; default: fetch the newest")
    args = parser.parse_args()
    if unknown := set(args.names) - set(SCENARIOS):
        parser.error(f"there is no scenario {unknown.pop()!r}")
    names = [name for name in args.names or (QUICK if args.quick else SCENARIOS) if name not in args.skip]

    cpython = args.cpython and args.cpython.resolve()
    if not cpython and (not args.executable or any_needs(names, "cpython")):
        cpython = build.fetch_cpython()
    executable = args.executable or build.build_executable(cpython / build.LIB)
    os.umask(0o022)
    with tempfile.TemporaryDirectory() as folder:
        place = Path(folder)
        install(place, executable)
        if not args.executable:
            shutil.copytree(place / "packages", build.PACKAGES, dirs_exist_ok=True)
        if any_needs(names, "cargo"):
            install_with_cargo(place)
        if any_needs(names, "embedder"):
            build_embedder(place)
        with ThreadPoolExecutor(2) as pool:
            results = list(pool.map(lambda name: passes(name, place, cpython), names))
    print(f"{sum(results)} of {len(results)} scenarios passed")
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
