"""Runs a script, exposing all its data to C before each line first runs."""

import os
import runpy
import sys

from _taipan_exposure import expose_everything

TOOL = 4


def on_line(code, line):
    if code.co_filename == sys.argv[0]:
        expose_everything()
    return sys.monitoring.DISABLE


del sys.argv[0]
sys.path[0] = os.path.dirname(sys.argv[0])
sys.monitoring.use_tool_id(TOOL, "exposure")
sys.monitoring.register_callback(TOOL, sys.monitoring.events.LINE, on_line)
sys.monitoring.set_events(TOOL, sys.monitoring.events.LINE)
runpy.run_path(sys.argv[0], run_name="__main__")
