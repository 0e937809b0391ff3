import os
import random
import time

assert time.gmtime(86400 * 365 - 0.5) == (1970, 12, 31, 23, 59, 59, 3, 365, 0)
assert time.gmtime(-0.5).tm_year == 1969
assert time.asctime(time.gmtime(0)) == "Thu Jan  1 00:00:00 1970"
assert time.strftime("%Y\0€%j %%", time.gmtime(86400)) == "1970\0€002 %"
assert time.strftime("%d" * 500, time.gmtime(0)) == "01" * 500

os.environ["TZ"] = "AEST-10AEDT,M10.1.0,M4.1.0/3"
time.tzset()
assert (time.tzname, time.timezone, time.altzone, time.daylight) == (("AEST", "AEDT"), -36000, -39600, 1)
rng = random.Random(5)
for _ in range(200):
    instant = rng.randrange(2**32)
    local = time.localtime(instant)
    assert time.mktime(local) == instant and local.tm_gmtoff == 36000 + 3600 * local.tm_isdst

for call, argument, error in [
    (time.gmtime, 1e200, OverflowError),
    (time.gmtime, float("nan"), ValueError),
    (time.sleep, -1, ValueError),
    (time.asctime, (2000, 13, 1, 0, 0, 0, 0, 1, 0), ValueError),
]:
    try:
        call(argument)
    except error:
        continue
    raise AssertionError(argument)
