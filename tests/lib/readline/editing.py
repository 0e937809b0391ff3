import os
import subprocess
import sys

script = """
import readline, sys
readline.parse_and_bind("tab: complete")
readline.set_completer(lambda word, index: ["alpha", None][index] if word == "al" else None)
print([input("> "), input("> ")], file=sys.stderr)
"""
ours, theirs = os.openpty()
environment = os.environ | {"TERM": "vt100", "INPUTRC": os.devnull}
child = subprocess.Popen([sys.executable, "-c", script], stdin=theirs, stdout=theirs, stderr=-1, env=environment)
shown = b""
while b">" not in shown:
    shown += os.read(ours, 1000)
# Tab completes, Ctrl-A goes to the start of the line, and Ctrl-P recalls the line before.
os.write(ours, b"al\t\x01x \r\x10!\r")
assert child.communicate()[1] == b"['x alpha', 'x alpha!']\n"
