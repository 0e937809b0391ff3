import signal
import subprocess
import sys

program = "import os, resource\nresource.setrlimit(resource.RLIMIT_CORE, (0, 0))\ndef give_up(): os.abort()\ngive_up()"
done = subprocess.run([sys.executable, "-X", "faulthandler", "-c", program], capture_output=True, text=True)
assert done.returncode == -signal.SIGABRT
assert done.stderr.startswith("Fatal Python error: Aborted\n\nCurrent thread 0x")
assert '  File "<string>", line 3 in give_up\n  File "<string>", line 4 in <module>\n' in done.stderr
assert "\nCurrent thread's C stack trace (most recent call first):\n" in done.stderr
