def outer(a, /, b, *, c):
    d = 1
    return lambda: (a, d)


code = outer.__code__
assert (code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount) == (2, 1, 1)
assert (code.co_varnames, code.co_cellvars) == (("a", "b", "c"), ("a", "d"))
assert code.replace() == code and hash(code.replace()) == hash(code)
assert code.replace(co_filename="elsewhere") == code != code.replace(co_name="other")
assert code.replace(co_consts=(0.0,)) != code.replace(co_consts=(-0.0,))
assert code.replace(co_consts=(1,)) != code.replace(co_consts=(True,))
assert len(list(code.co_positions())) * 2 == len(code.co_code) == list(code.co_lines())[-1][1]

for changes, kind in [
    ({"co_nlocals": 9}, ValueError),
    ({"co_argcount": 9}, ValueError),
    ({"co_argcount": -1}, ValueError),
    ({"co_code": b"x"}, ValueError),
    ({"co_names": (1,)}, SystemError),
    ({"co_other": 1}, TypeError),
]:
    try:
        code.replace(**changes)
    except kind:
        pass
    else:
        raise AssertionError(changes)

inner = outer(1, 2, c=3)
cell = type(inner.__closure__[0])
assert type(inner)(inner.__code__, {}, closure=(cell(5), cell(6)))() == (5, 6)
try:
    inner.__code__ = code
except ValueError as error:
    assert str(error) == "<lambda>() requires a code object with 2 free vars, not 0"
else:
    raise AssertionError("the closure no longer fits")
