import sys


def traced(log):
    for log[0] in range(9):
        log.append("skipped")
    log.append("after")


def jump(frame, event, argument):
    if event == "line" and frame.f_lineno == 6:
        frame.f_lineno = 7
    return jump


log = [None]
sys.settrace(jump)
traced(log)
sys.settrace(None)
assert log == [0, "after"]
