import sys


def traced(flag):
    pass
    if flag:
        pass
    for _ in range(2):
        continue
    try:
        raise KeyError
    except KeyError:
        return None


def record(frame, event, argument):
    events.append(frame.f_lineno - traced.__code__.co_firstlineno if event == "line" else event)
    return record


for _ in range(3000):
    traced(True)
for flag, branch in (True, [3]), (False, []):
    events = []
    sys.settrace(record)
    traced(flag)
    sys.settrace(None)
    assert events == ["call", 1, 2, *branch, 4, 5, 4, 5, 4, 6, 7, "exception", 8, 9, "return"], events
