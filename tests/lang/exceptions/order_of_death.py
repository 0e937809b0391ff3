"""Finalisers show the order in which an exception lets go of what it holds."""
died = []


class Mortal:
    def __init__(self, name):
        self.name = name

    def __del__(self):
        died.append(self.name)


def fail(variable):
    errors = [AttributeError(Mortal("argument"), name=Mortal("name"), obj=Mortal("obj"))]
    errors[0].extra = Mortal("attribute")
    errors[0].__context__ = ValueError(Mortal("context"))
    errors[0].__cause__ = ValueError(Mortal("cause"))
    raise errors.pop()


try:
    fail(Mortal("variable"))
except AttributeError:
    pass
assert died == ["obj", "name", "attribute", "argument", "variable", "cause", "context"], died

# Failing to delete an instance's attribute does not keep the instance alive.
died.clear()
try:
    del Mortal("instance").absent
except AttributeError as error:
    assert str(error) == "'Mortal' object has no attribute 'absent'"
    assert (error.name, error.obj, died) == (None, None, ["instance"])
