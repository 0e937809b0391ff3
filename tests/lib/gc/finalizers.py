import gc
from _weakref import ref

events, saved = [], []


class Phoenix:
    def __del__(self):
        events.append(("del", watcher()))
        saved.append(self)


bird = Phoenix()
bird.cycle = [bird]
bird.inner_watcher = ref(bird, lambda _: events.append("a callback that is garbage must not run"))
watcher = ref(bird, lambda _: events.append("callback"))
del bird
gc.collect()
assert events == ["callback", ("del", None)]
assert saved[0].cycle == saved and gc.is_finalized(saved[0])

watcher = ref(saved.pop())
gc.collect()
assert watcher() is None and len(events) == 2, "a finaliser runs once"
