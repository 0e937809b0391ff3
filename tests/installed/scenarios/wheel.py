# pip has installed the wheel into /tmp/tools, an environment of another Python.
from _user import check_installation, expect, expect_taipan, run

check_installation("/tmp/tools/bin/taipan", "/tmp/tools/lib/taipan/bin/taipan")
expect("taipan -c 'import sys; print(sys.prefix == sys.base_prefix)'", "True")
expect("env a.b=kept taipan -c 'import os; print(os.environ)'", "'a.b': 'kept'")
run("UV_TOOL_DIR=tools UV_TOOL_BIN_DIR=bin uv tool install --python taipan /tmp/packages/taipan-*.whl")
expect_taipan("bin/taipan")
