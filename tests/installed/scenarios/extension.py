# Installs: pip
# Needs: network cpython
import os

from _extension import CMAKE, SETUPTOOLS, write_package
from _user import expect, run

# Taipan remembers the headers that it finds, and other scenarios must not have them.
os.environ["XDG_DATA_HOME"] = os.path.abspath("data")
write_package("plain", SETUPTOOLS)
write_package("cmake", CMAKE)
expect("uv pip install --python env ./cmake", "CPython 3.14's headers", status=1)

os.environ["PATH"] += ":/tmp/cpython/bin"
for install in "env/bin/pip install --no-compile ./plain", "uv pip install --python env ./cmake":
    run(install)
    expect("env/bin/python -c 'import twice; print(twice.twice(21))'", "42")
    run("uv pip uninstall --python env twice")
