import os
import subprocess
import sys

done = subprocess.run([sys.executable, "-c", "exit(input().upper())"], input="hi", capture_output=True, text=True)
assert (done.returncode, done.stdout, done.stderr) == (1, "", "HI\n")

os.mkdir("inner")
shown = subprocess.check_output('echo "${PWD##*/} $NAME"; umask', shell=True, cwd="inner", env={"NAME": "x"}, umask=0o27)
assert shown == b"inner x\n0027\n"

# Only the descriptors that are passed stay open.
kept, dropped = os.pipe2(0)
probe = f"for fd in {kept} {dropped}; do test -e /dev/fd/$fd; echo $?; done"
assert subprocess.check_output(probe, shell=True, pass_fds=[kept]) == b"0\n1\n"

assert subprocess.check_output(["true"], preexec_fn=lambda: os.write(1, b"hook")) == b"hook"
for arguments, keywords, missing in (["no-such-program"], {}, "no-such-program"), (["true"], {"cwd": "absent"}, "absent"):
    try:
        subprocess.run(arguments, **keywords)
    except FileNotFoundError as error:
        assert error.filename == missing
    else:
        raise AssertionError(missing)
