import dis


def ops(source, name=None):
    code = compile(source, "<test>", "exec")
    if name:
        (code,) = [c for c in code.co_consts if getattr(c, "co_name", None) == name]
    return " ".join(i.opname for i in dis.get_instructions(code)).removeprefix("RESUME ")


END = "LOAD_CONST RETURN_VALUE"
assert ops("x = 2 ** 10 - 1") == f"LOAD_CONST STORE_NAME {END}"
assert ops("if 0:\n x = 1") == END
assert ops("x = [1, 2, 3]") == f"BUILD_LIST LOAD_CONST LIST_EXTEND STORE_NAME {END}"
assert ops("def f(a, b): a, b = b, a", "f") == f"LOAD_FAST_LOAD_FAST STORE_FAST_STORE_FAST {END}"
assert ops("def f(a): return a + a", "f") == "LOAD_FAST_BORROW_LOAD_FAST_BORROW BINARY_OP RETURN_VALUE"
assert "LOAD_FAST_CHECK" in ops("def f(a):\n if a: b = 1\n return b", "f")
assert "POP_JUMP_IF_NONE" in ops("if x is not None: y")
assert ops("x = '%s!' % (y,)") == f"LOAD_NAME CONVERT_VALUE FORMAT_SIMPLE LOAD_CONST BUILD_STRING STORE_NAME {END}"

many = ", ".join(map(str, range(300, 340)))
for brackets in "()", "[]", "{}":
    assert ops(f"y = x in {brackets[0]}{many}{brackets[1]}") == f"LOAD_NAME LOAD_CONST CONTAINS_OP STORE_NAME {END}"
