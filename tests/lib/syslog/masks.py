import syslog

assert syslog.LOG_MASK(syslog.LOG_ERR) == 8 and syslog.LOG_UPTO(syslog.LOG_ERR) == 15
original = syslog.setlogmask(syslog.LOG_MASK(syslog.LOG_EMERG))
assert syslog.setlogmask(0) == 1
try:
    syslog.syslog("a\0b")
except ValueError:
    pass
else:
    raise AssertionError
assert syslog.setlogmask(original) == 1
