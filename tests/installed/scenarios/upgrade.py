# Needs: network
import os
import shutil
from pathlib import Path

from _user import expect, run

os.environ["HOME"] = os.getcwd()
run("tar xf /tmp/packages/taipan-*.tar.gz --strip-components 1")


def prefix():
    return Path(run("bin/taipan -c 'import sys; print(sys.prefix)'").strip())


run("bin/taipan -m ensurepip && bin/taipan -m pip install --no-compile cowsay==6.1")
run("bin/taipan -m venv --without-pip env && uv pip install --python env six==1.17.0")

# The next release, as far as the disk can tell: the same executable, with another name for its library.
old = prefix()
executable = Path("bin/taipan").read_bytes()
Path("bin/taipan").write_bytes(executable.replace(old.name.encode(), b"runtime-".ljust(len(old.name), b"0")))
assert prefix() != old
shutil.rmtree(old)

expect(".local/share/taipan/packages/bin/cowsay -t moo", "| moo |")
expect("env/bin/python -c 'import six; print(six.__version__)'", "1.17.0")
expect("bin/taipan -m pip uninstall --yes cowsay", "Successfully uninstalled")
assert not os.path.exists(".local/share/taipan/packages/bin/cowsay")
