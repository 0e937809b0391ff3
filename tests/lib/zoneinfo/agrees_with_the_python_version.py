import io
import random
import struct
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, _zoneinfo

chance = random.Random(3)
START = datetime(2000, 1, 1, tzinfo=UTC)
RULES = ["", "A-1", "A-1B,M3.5.0,M10.5.0/3", "<+10>-10B-10:30,M10.1.0,M4.1.0/-1", "A-1B0,J300/1,J80"]


def file_of(instants, rule):
    kinds = [(3600, 0, 0), (7200, 1, 2), (1800, 0, 0), (0, 1, 2)]
    header = b"TZif3" + bytes(15)
    body = struct.pack(f">6l{len(instants)}q", 0, 0, 0, len(instants), len(kinds), 4, *instants)
    body += bytes(chance.randrange(len(kinds)) if instant < instants[-1] else 0 for instant in instants)
    body += b"".join(struct.pack(">lbb", *kind) for kind in kinds) + b"A\0B\0"
    return header + bytes(24) + header + body + f"\n{rule}\n".encode()


def answers(zone, instant):
    local = instant.astimezone(zone)
    readings = [instant.replace(tzinfo=zone, fold=fold) for fold in (0, 1)]
    return local.isoformat(), local.fold, [(it.utcoffset(), it.dst(), it.tzname()) for it in readings]


for rule in RULES * 3:
    days = sorted(chance.sample(range(300), chance.randrange(6)))
    data = file_of([int(START.timestamp()) + 86400 * day for day in days], rule)
    native, reference = (kind.from_file(io.BytesIO(data)) for kind in (ZoneInfo, _zoneinfo.ZoneInfo))
    # The rules change the clocks on or about these days of 2001. The two differ on folds where a rule takes over.
    for day in [-1, *days[:-1], 445, 449, 456, 645, 665, 666]:
        for half_hours in range(-24, 8, 1 if day in days else 2):
            instant = START + timedelta(day, 1800 * half_hours)
            assert answers(native, instant) == answers(reference, instant), (rule, days, instant)
