import signal
import subprocess
import sys


def run(source):
    source = f"import faulthandler, os, resource, time\nresource.setrlimit(resource.RLIMIT_CORE, (0, 0))\n{source}"
    done = subprocess.run([sys.executable, "-IS", "-c", source], capture_output=True, text=True)
    return done.returncode, done.stderr


FRAME = '  File "<string>", line 3 in <module>\n'
assert run("faulthandler.dump_traceback(all_threads=False)") == (0, "Stack (most recent call first):\n" + FRAME)

status, report = run("faulthandler.enable(); os.abort()")
assert status == -signal.SIGABRT and report.startswith("Fatal Python error: Aborted\n\n") and FRAME in report

status, report = run("faulthandler.dump_traceback_later(0.01, exit=True); time.sleep(600)")
assert status == 1 and report.startswith("Timeout (0:00:00.010000)!\n") and FRAME in report

assert run("faulthandler.dump_traceback_later(600); faulthandler.cancel_dump_traceback_later()") == (0, "")
