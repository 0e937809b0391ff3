# Installs: tox virtualenv
import shlex

from _user import IS_TAIPAN, expect, expect_taipan, run, write

run("env/bin/virtualenv --python taipan made")
expect_taipan("made/bin/python")
write("tox.ini", f"[testenv]\nskip_install = true\ncommands = python -c {shlex.quote(IS_TAIPAN)}\n")
expect("env/bin/tox -e py", "\nTrue\n")
