import os
import time
from _datetime import datetime

os.environ["TZ"] = "EST5EDT,M3.2.0,M11.1.0"
time.tzset()

repeated = datetime(2024, 11, 3, 1, 30)
assert repeated.replace(fold=1).timestamp() - repeated.timestamp() == 3600
assert [datetime.fromtimestamp(repeated.timestamp() + later).fold for later in (0, 3600)] == [0, 1]
assert [repeated.replace(fold=fold).astimezone().tzname() for fold in (0, 1)] == ["EDT", "EST"]

skipped = datetime(2024, 3, 10, 2, 30)
assert skipped.timestamp() - skipped.replace(fold=1).timestamp() == 3600
