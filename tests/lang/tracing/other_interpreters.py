"""What another interpreter does with its trace function leaves this one's alone."""

import sys
from concurrent import interpreters


def marker():
    pass


calls = []
other = interpreters.create()
sys.settrace(lambda frame, event, argument: calls.append(frame.f_code))
other.exec("import sys; sys.settrace(lambda *_: None); sys.settrace(None)")
marker()
sys.settrace(None)
other.close()
assert calls[-1] is marker.__code__
