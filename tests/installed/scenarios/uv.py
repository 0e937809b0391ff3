# Needs: network
from _user import IS_TAIPAN, expect, expect_taipan, run, write

write("script.py", f"import six\n{IS_TAIPAN}\n")
expect("uv run --python taipan --with six==1.17.0 script.py", "True\n")
run("uv venv --python taipan && uv pip install markupsafe==3.0.3")
run(".venv/bin/python -c 'import markupsafe._speedups'")
expect_taipan(".venv/bin/python")

# A project keeps to the interpreter that it was pinned to.
run("uv init --bare --python taipan project && cd project && uv python pin $(command -v taipan) && uv add six==1.17.0")
expect("cd project && uv run ../script.py", "True\n")
