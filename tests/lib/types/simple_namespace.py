from types import SimpleNamespace

namespace = SimpleNamespace([("a", 1)], b=2)
assert namespace == SimpleNamespace(b=2, a=1) != namespace.__replace__(b=3)
namespace.me = namespace
assert repr(namespace) == "namespace(a=1, b=2, me=namespace(...))"
del namespace.me
assert vars(namespace) == {"a": 1, "b": 2}
