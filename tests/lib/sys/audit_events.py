import array
import gc
import sys

events, traced = [], []
sys.addaudithook(lambda event, _: events.append(event))
sys.settrace(lambda frame, *_: traced.append(frame.f_code.co_name))
gc.get_referents(), gc.get_referrers(), array.array("b")
sys.settrace(None)
assert [event for event in events if event != "sys.settrace"] == ["gc.get_referents", "gc.get_referrers", "array.__new__"]
assert traced == []
