import ast

SOURCE = """
@decorated
async def f[*Ts, T: int](a, /, b=1, *c, d: T = 2**70, **e) -> None:
    async with a as (b, *c), d:
        del a.b, c[1:2, ...]
    try:
        yield {**a, 1: f"{b!r:>{c}}", 2: t"{d}"}
    except* (KeyError, ValueError) as e:
        raise a from b
    match a:
        case [1 | -2j, *_] | {"k": None} | C(_, k=1.5) if (b := 1):
            from .. import z
"""
tree = ast.parse(SOURCE)
again = compile(tree, "<test>", "exec", ast.PyCF_ONLY_AST)
assert ast.compare(tree, again, compare_attributes=True)
assert ast.compare(tree, ast.parse(ast.unparse(tree)))
assert compile(tree, "<test>", "exec") == compile(SOURCE, "<test>", "exec")

assert repr(ast.parse("[a, b, c]", mode="eval").body.elts[1]) == "Name(id='b', ctx=Load())"
assert ast.Call(ast.Name("f")).args == [] and isinstance(ast.Name("f").ctx, ast.Load)
assert ast.unparse(ast.parse("'%s' % (__debug__,)", optimize=1)) == "f'{False!s}'"

ast.AST.parent = None
assert tree.body[0].parent is None
