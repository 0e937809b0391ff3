"""Build Taipan's two packages: a relocatable archive, and a wheel that puts `taipan` on the path.

The executable gets the Lib of the newest CPython 3.14, which micromamba, mamba or conda fetches from conda-forge.
"""

import argparse
import base64
import hashlib
import os
import platform
import shutil
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MANIFEST = tomllib.loads((ROOT / "Cargo.toml").read_text())
VERSION = MANIFEST["workspace"]["package"]["version"]
LICENCES = ["LICENSE-APACHE", "LICENSE-MIT"]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
PACKAGES = TARGET / "packages"
LIB = "lib/python3.14"

# In the `bin` folder of the environment that it was installed into, Taipan would take that environment for its own.
HOME = "lib/taipan/bin/taipan"
# Other shells drop variables with names such as `a.b`. With -p, Bash reads no start-up file.
LAUNCHER = f"""#!/bin/bash -p
launcher=$(readlink -f "$0")
exec "${{launcher%/*/*}}/{HOME}" "$@"
"""


def fetch_cpython() -> Path:
    """Gives the prefix of a fresh copy of the newest CPython 3.14."""
    conda = next(filter(shutil.which, ["micromamba", "mamba", "conda"]), None)
    if conda is None:
        sys.exit("Install micromamba, which fetches CPython 3.14, or name a copy that you have: see --help.")
    prefix = TARGET / "cpython"
    shutil.rmtree(prefix, ignore_errors=True)
    options = ["--yes", "--quiet", "--prefix", str(prefix), "--override-channels", "--channel", "conda-forge"]
    subprocess.run([conda, "create", *options, "python=3.14.*=*_cp314"], check=True)
    return prefix


def build_executable(stdlib: Path) -> Path:
    command = ["cargo", "build", "--release", "--locked", "--target-dir", str(TARGET)]
    subprocess.run(command, cwd=ROOT, env=os.environ | {"TAIPAN_STDLIB": str(stdlib.resolve())}, check=True)
    return TARGET / "release" / "taipan"


def write_archive(executable: Path, folder: Path) -> Path:
    name = f"taipan-{VERSION}-linux-{platform.machine()}"
    path = folder / f"{name}.tar.gz"

    def anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)

    with tarfile.open(path, "w:gz", compresslevel=6, dereference=True) as archive:
        archive.add(executable, f"{name}/bin/taipan", filter=anonymous)
        for document in ["README.md", "ARCHITECTURE.md", "CHANGELOG.md", "docs", *LICENCES]:
            archive.add(ROOT / document, f"{name}/{document}", filter=anonymous)
    return path


def record_line(name: str, contents: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(contents)}\n"


def write_wheel(executable: Path, folder: Path) -> Path:
    """The wheel installs into any Python 3, and needs a C library as new as the one that it was built with."""
    tag = f"py3-none-manylinux_{platform.libc_ver()[1].replace('.', '_')}_{platform.machine()}"
    data, info = f"taipan-{VERSION}.data", f"taipan-{VERSION}.dist-info"
    metadata = [
        "Metadata-Version: 2.4",
        "Name: taipan",
        f"Version: {VERSION}",
        f"Summary: {MANIFEST['package']['description']}",
        f"License-Expression: ({MANIFEST['workspace']['package']['license']}) AND PSF-2.0",
        *(f"License-File: {name}" for name in LICENCES),
        "Description-Content-Type: text/markdown\n",
        (ROOT / "README.md").read_text(),
    ]
    files = {
        f"{data}/scripts/taipan": LAUNCHER.encode(),
        f"{data}/data/{HOME}": executable.read_bytes(),
        f"{info}/METADATA": "\n".join(metadata).encode(),
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nGenerator: taipan\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(),
        **{f"{info}/licenses/{name}": (ROOT / name).read_bytes() for name in LICENCES},
    }
    record = [record_line(name, contents) for name, contents in files.items()]
    files[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()
    path = folder / f"taipan-{VERSION}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        for name, contents in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name.startswith(data) else 0o100644) << 16
            wheel.writestr(entry, contents, zipfile.ZIP_DEFLATED)
    return path


def write_packages(executable: Path, folder: Path) -> tuple[Path, Path]:
    folder.mkdir(parents=True, exist_ok=True)
    return write_archive(executable, folder), write_wheel(executable, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--stdlib", type=Path, help="the Lib folder of a CPython 3.14, to pack instead of the newest")
    source.add_argument("--executable", type=Path, help="package this, and build nothing")
    parser.add_argument("--output", type=Path, default=PACKAGES, help="default: %(default)s")
    args = parser.parse_args()
    executable = args.executable or build_executable(args.stdlib or fetch_cpython() / LIB)
    print(*write_packages(executable, args.output), sep="\n")


if __name__ == "__main__":
    main()
