import uuid

import _uuid

made = [uuid.UUID(bytes=_uuid.generate_time_safe()[0]) for _ in range(100)]
assert len(set(made)) == 100 and {it.version for it in made} == {1}
assert uuid.uuid1().is_safe is not uuid.SafeUUID.unknown
