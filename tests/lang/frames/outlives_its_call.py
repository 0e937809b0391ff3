import sys


def inner(argument):
    return sys._getframe()


def outer():
    local = "kept"
    return inner(local)


frame = outer()
assert frame.f_locals == {"argument": "kept"} and frame.f_lineno == 5
assert frame.f_back.f_code is outer.__code__ and frame.f_back.f_back is sys._getframe()
frame.clear()
assert frame.f_locals == {} and frame.f_back.f_locals == {"local": "kept"}
