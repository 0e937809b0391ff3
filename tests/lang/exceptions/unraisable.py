import io
import sys


class Fails:
    def __del__(self):
        raise KeyError("late")


reports = []
sys.unraisablehook = reports.append
Fails()
(report,) = reports
assert report.exc_type is KeyError and report.exc_traceback.tb_frame.f_code.co_name == "__del__"

sys.stderr = io.StringIO()
sys.__unraisablehook__(report)
lines = sys.stderr.getvalue().splitlines()
sys.stderr = sys.__stderr__
assert lines[0].startswith("Exception ignored") and lines[-1] == "KeyError: 'late'"
assert '    raise KeyError("late")' in lines
