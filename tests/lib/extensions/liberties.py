"""What the API does not promise, but popular extensions rely on."""

import os
import time
import weakref

from _build import load

sample = load()
assert repr(sample.unfilled()) == "([<NULL>, <NULL>], (<NULL>,))"
assert sample.second_member(time.struct_time) == "tm_mon" and sample.second_member(os.terminal_size) == "lines"
assert "__new__" in sample.Lazy.__dict__ and sample.Lazy.__mro__ == (sample.Lazy, object)
assert sample.call_with_password(sample.Lazy) and not sample.Lazy(x=1)
late = sample.Late()
assert weakref.ref(late)() is late
