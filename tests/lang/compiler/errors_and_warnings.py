import warnings

for source, message in {
    "def f(a, a): pass": "duplicate argument 'a' in function definition",
    "def f():\n x = 1\n global x": "name 'x' is assigned to before global declaration",
    "def f():\n nonlocal x": "no binding for nonlocal 'x' found",
    "class C:\n [(y := 1) for x in z]": "assignment expression within a comprehension cannot be used in a class body",
    "def f():\n [(yield) for x in y]": "'yield' inside list comprehension",
    "type A[T: (yield)] = 1": "yield expression cannot be used within a TypeVar bound",
    "def f():\n await x": "'await' outside async function",
    "x = 1\nfrom __future__ import annotations": "from __future__ imports must occur at the beginning of the file",
    "f(a=1, a=2)": "keyword argument repeated: a",
    "del __debug__": "cannot delete __debug__",
    "*a, *b = c": "multiple starred expressions in assignment",
    "while x:\n def f(): break": "'break' outside loop",
    "match x:\n case {1: a, 1.0: b}: pass": "mapping pattern checks duplicate key (1.0)",
    "match x:\n case [a] | [b]: pass": "alternative patterns bind different names",
    "".join(" " * n + "while x:\n" for n in range(30)) + " " * 30 + "pass": "too many statically nested blocks",
}.items():
    try:
        compile(source, "<test>", "exec")
    except SyntaxError as error:
        assert error.msg == message, (source, error.msg)
    else:
        raise AssertionError(source)

for source, message in {
    "x is 1": "\"is\" with 'int' literal. Did you mean \"==\"?",
    "[(1, 2) (3, 4)]": "'tuple' object is not callable; perhaps you missed a comma?",
    "[[1] [2, 3]]": "list indices must be integers or slices, not tuple; perhaps you missed a comma?",
    "assert (x, y)": "assertion is always true, perhaps remove parentheses?",
    "def f():\n try: pass\n finally: return": "'return' in a 'finally' block",
    "try: x\nfinally: x is ''": "\"is\" with 'str' literal. Did you mean \"==\"?",
}.items():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        compile(source, "<test>", "exec")
    assert [str(warning.message) for warning in caught] == [message], source

try:
    compile("x" + ".y" * 1_000_000, "<test>", "eval")
except RecursionError:
    pass
else:
    raise AssertionError("a million levels fit the stack")
