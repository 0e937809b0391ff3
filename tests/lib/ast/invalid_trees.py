import ast


def complaint(node):
    try:
        compile(ast.Expression(node), "<test>", "eval")
    except (TypeError, ValueError, RecursionError) as error:
        return type(error).__name__, str(error)


def placed(node):
    return ast.fix_missing_locations(node)


assert complaint(ast.Name("a")) == ("TypeError", 'required field "lineno" missing from expr')
assert complaint(placed(ast.Name("a", ast.Store()))) == (
    "ValueError",
    "expression must have Load context but has Store instead",
)
assert complaint(placed(ast.Constant([]))) == ("TypeError", "got an invalid type in Constant: list")
assert complaint(placed(ast.Tuple([None]))) == ("ValueError", "None disallowed in expression list")
assert complaint(placed(ast.BoolOp(ast.Or(), []))) == ("ValueError", "BoolOp with less than 2 values")

endless = placed(ast.UnaryOp(ast.Not(), ast.Name("a")))
endless.operand = endless
assert complaint(endless)[0] == "RecursionError"
