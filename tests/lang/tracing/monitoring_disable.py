from sys import monitoring


def loop():
    for _ in range(3):
        pass


def first_time_only(code, line):
    lines.append(line)
    return monitoring.DISABLE


lines = []
monitoring.use_tool_id(3, "test")
monitoring.register_callback(3, monitoring.events.LINE, first_time_only)
monitoring.set_local_events(3, loop.__code__, monitoring.events.LINE)
loop()
loop()
assert lines == [5, 6, 5], lines
monitoring.restart_events()
loop()
assert lines == [5, 6, 5] * 2
monitoring.free_tool_id(3)
