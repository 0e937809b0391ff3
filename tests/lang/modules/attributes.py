"""A module's __getattr__ and __dir__ are asked, and its class can be replaced."""

import sys

Module = type(sys)
module = Module("sample", "The doc.")
assert (module.__name__, module.__doc__, module.__spec__) == ("sample", "The doc.", None)
try:
    module.absent
except AttributeError as error:
    assert str(error) == "module 'sample' has no attribute 'absent'" and error.obj is module
else:
    raise AssertionError

module.__getattr__ = str.upper
module.__dir__ = lambda: ["b", "a"]
assert module.absent == "ABSENT" and dir(module) == ["a", "b"]


class Callable(Module):
    def __call__(self):
        return self.__name__


module.__class__ = Callable
assert module() == "sample"
