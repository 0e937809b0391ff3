# Installs: dask[distributed]
# Needs: cpython
from _user import expect, run

run("uv venv --python /tmp/cpython/bin/python3.14 stock && uv pip install --offline --python stock 'dask[distributed]'")
ON_CPYTHON, ON_TAIPAN = (f"{folder}/bin/python: 511935 takes 469 steps" for folder in ("stock", "env"))
expect("env/bin/python /tmp/cluster_example.py stock/bin/python env/bin/python", ON_CPYTHON, ON_TAIPAN, "Speed-up")
expect("stock/bin/python /tmp/cluster_example.py env/bin/python", ON_TAIPAN)
