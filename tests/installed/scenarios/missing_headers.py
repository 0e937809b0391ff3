# Needs: network
from _extension import SETUPTOOLS, write_package
from _user import run

write_package("source", SETUPTOOLS)
run("uv venv --python taipan")
errors = run("uv pip install ./source", status=1)
assert "CPython 3.14's headers. Install them (python3.14-dev" in errors and "unknown type" not in errors, errors
