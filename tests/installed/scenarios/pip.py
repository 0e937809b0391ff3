# Needs: network
from _user import expect, expect_taipan, run

run("taipan -m venv env && env/bin/pip install --no-compile cowsay==6.1 markupsafe==3.0.3")
expect_taipan(". env/bin/activate && python")
expect("env/bin/cowsay -t moo", "| moo |")
run("env/bin/python -c 'import markupsafe._speedups'")
run("taipan -m venv --copies --without-pip copied")
expect_taipan("copied/bin/python")
