//! The one declaration of every node, from which the Rust types and the classes of `_ast` are both derived.

/// Pass the abstract grammar to the macro `$consumer`. Names and field order are those of the `ast` module.
///
/// - A *choice* becomes an enum without fields.
/// - A *record* becomes a struct, with a `span` if it is marked so.
/// - The *roots* are the variants of `Mod`.
/// - A *family* becomes a struct `{ kind, span }` and the enum of its kinds.
#[macro_export]
macro_rules! with_grammar {
    ($consumer:ident) => {
        $consumer! {
            choices {
                ExprContext "expr_context" { Load Store Del }
                BoolOp "boolop" { And Or }
                Operator "operator" { Add Sub Mult MatMult Div Mod Pow LShift RShift BitOr BitXor BitAnd FloorDiv }
                UnaryOp "unaryop" { Invert Not UAdd USub }
                CmpOp "cmpop" { Eq NotEq Lt LtE Gt GtE Is IsNot In NotIn }
            }
            records {
                Comprehension "comprehension" {
                    target: &'a Expr<'a>, iter: &'a Expr<'a>, ifs: &'a [Expr<'a>], is_async: bool
                }
                Arguments "arguments" {
                    posonlyargs: &'a [Arg<'a>], args: &'a [Arg<'a>], vararg: Option<&'a Arg<'a>>,
                    kwonlyargs: &'a [Arg<'a>], kw_defaults: &'a [Option<&'a Expr<'a>>], kwarg: Option<&'a Arg<'a>>,
                    defaults: &'a [Expr<'a>]
                }
                Arg "arg" [span] { arg: Name<'a>, annotation: Option<&'a Expr<'a>>, type_comment: Option<&'a str> }
                Keyword "keyword" [span] { arg: Option<Name<'a>>, value: &'a Expr<'a> }
                Alias "alias" [span] { name: Name<'a>, asname: Option<Name<'a>> }
                WithItem "withitem" { context_expr: &'a Expr<'a>, optional_vars: Option<&'a Expr<'a>> }
                MatchCase "match_case" { pattern: &'a Pattern<'a>, guard: Option<&'a Expr<'a>>, body: &'a [Stmt<'a>] }
                ExceptHandler "ExceptHandler" [span] {
                    r#type: Option<&'a Expr<'a>>, name: Option<Name<'a>>, body: &'a [Stmt<'a>]
                }
            }
            roots {
                Module { body: &'a [Stmt<'a>], type_ignores: &'a [TypeIgnore<'a>] }
                Interactive { body: &'a [Stmt<'a>] }
                Expression { body: &'a Expr<'a> }
                FunctionType { argtypes: &'a [Expr<'a>], returns: &'a Expr<'a> }
            }
            families {
                Stmt StmtKind "stmt" {
                    FunctionDef {
                        name: Name<'a>, args: &'a Arguments<'a>, body: &'a [Stmt<'a>], decorator_list: &'a [Expr<'a>],
                        returns: Option<&'a Expr<'a>>, type_comment: Option<&'a str>, type_params: &'a [TypeParam<'a>]
                    },
                    AsyncFunctionDef {
                        name: Name<'a>, args: &'a Arguments<'a>, body: &'a [Stmt<'a>], decorator_list: &'a [Expr<'a>],
                        returns: Option<&'a Expr<'a>>, type_comment: Option<&'a str>, type_params: &'a [TypeParam<'a>]
                    },
                    ClassDef {
                        name: Name<'a>, bases: &'a [Expr<'a>], keywords: &'a [Keyword<'a>], body: &'a [Stmt<'a>],
                        decorator_list: &'a [Expr<'a>], type_params: &'a [TypeParam<'a>]
                    },
                    Return { value: Option<&'a Expr<'a>> },
                    Delete { targets: &'a [Expr<'a>] },
                    Assign { targets: &'a [Expr<'a>], value: &'a Expr<'a>, type_comment: Option<&'a str> },
                    TypeAlias { name: &'a Expr<'a>, type_params: &'a [TypeParam<'a>], value: &'a Expr<'a> },
                    AugAssign { target: &'a Expr<'a>, op: Operator, value: &'a Expr<'a> },
                    AnnAssign {
                        target: &'a Expr<'a>, annotation: &'a Expr<'a>, value: Option<&'a Expr<'a>>, simple: bool
                    },
                    For {
                        target: &'a Expr<'a>, iter: &'a Expr<'a>, body: &'a [Stmt<'a>], orelse: &'a [Stmt<'a>],
                        type_comment: Option<&'a str>
                    },
                    AsyncFor {
                        target: &'a Expr<'a>, iter: &'a Expr<'a>, body: &'a [Stmt<'a>], orelse: &'a [Stmt<'a>],
                        type_comment: Option<&'a str>
                    },
                    While { test: &'a Expr<'a>, body: &'a [Stmt<'a>], orelse: &'a [Stmt<'a>] },
                    If { test: &'a Expr<'a>, body: &'a [Stmt<'a>], orelse: &'a [Stmt<'a>] },
                    With { items: &'a [WithItem<'a>], body: &'a [Stmt<'a>], type_comment: Option<&'a str> },
                    AsyncWith { items: &'a [WithItem<'a>], body: &'a [Stmt<'a>], type_comment: Option<&'a str> },
                    Match { subject: &'a Expr<'a>, cases: &'a [MatchCase<'a>] },
                    Raise { exc: Option<&'a Expr<'a>>, cause: Option<&'a Expr<'a>> },
                    Try {
                        body: &'a [Stmt<'a>], handlers: &'a [ExceptHandler<'a>], orelse: &'a [Stmt<'a>],
                        finalbody: &'a [Stmt<'a>]
                    },
                    TryStar {
                        body: &'a [Stmt<'a>], handlers: &'a [ExceptHandler<'a>], orelse: &'a [Stmt<'a>],
                        finalbody: &'a [Stmt<'a>]
                    },
                    Assert { test: &'a Expr<'a>, msg: Option<&'a Expr<'a>> },
                    Import { names: &'a [Alias<'a>] },
                    ImportFrom { module: Option<Name<'a>>, names: &'a [Alias<'a>], level: i32 },
                    Global { names: &'a [Name<'a>] },
                    Nonlocal { names: &'a [Name<'a>] },
                    Expr { value: &'a Expr<'a> },
                    Pass,
                    Break,
                    Continue,
                }
                Expr ExprKind "expr" {
                    BoolOp { op: BoolOp, values: &'a [Expr<'a>] },
                    NamedExpr { target: &'a Expr<'a>, value: &'a Expr<'a> },
                    BinOp { left: &'a Expr<'a>, op: Operator, right: &'a Expr<'a> },
                    UnaryOp { op: UnaryOp, operand: &'a Expr<'a> },
                    Lambda { args: &'a Arguments<'a>, body: &'a Expr<'a> },
                    IfExp { test: &'a Expr<'a>, body: &'a Expr<'a>, orelse: &'a Expr<'a> },
                    Dict { keys: &'a [Option<&'a Expr<'a>>], values: &'a [Expr<'a>] },
                    Set { elts: &'a [Expr<'a>] },
                    ListComp { elt: &'a Expr<'a>, generators: &'a [Comprehension<'a>] },
                    SetComp { elt: &'a Expr<'a>, generators: &'a [Comprehension<'a>] },
                    DictComp { key: &'a Expr<'a>, value: &'a Expr<'a>, generators: &'a [Comprehension<'a>] },
                    GeneratorExp { elt: &'a Expr<'a>, generators: &'a [Comprehension<'a>] },
                    Await { value: &'a Expr<'a> },
                    Yield { value: Option<&'a Expr<'a>> },
                    YieldFrom { value: &'a Expr<'a> },
                    Compare { left: &'a Expr<'a>, ops: &'a [CmpOp], comparators: &'a [Expr<'a>] },
                    Call { func: &'a Expr<'a>, args: &'a [Expr<'a>], keywords: &'a [Keyword<'a>] },
                    FormattedValue { value: &'a Expr<'a>, conversion: i32, format_spec: Option<&'a Expr<'a>> },
                    Interpolation {
                        value: &'a Expr<'a>, str: &'a Constant<'a>, conversion: i32, format_spec: Option<&'a Expr<'a>>
                    },
                    JoinedStr { values: &'a [Expr<'a>] },
                    TemplateStr { values: &'a [Expr<'a>] },
                    Constant { value: Constant<'a>, kind: Option<&'a str> },
                    Attribute { value: &'a Expr<'a>, attr: Name<'a>, ctx: ExprContext },
                    Subscript { value: &'a Expr<'a>, slice: &'a Expr<'a>, ctx: ExprContext },
                    Starred { value: &'a Expr<'a>, ctx: ExprContext },
                    Name { id: Name<'a>, ctx: ExprContext },
                    List { elts: &'a [Expr<'a>], ctx: ExprContext },
                    Tuple { elts: &'a [Expr<'a>], ctx: ExprContext },
                    Slice { lower: Option<&'a Expr<'a>>, upper: Option<&'a Expr<'a>>, step: Option<&'a Expr<'a>> },
                }
                Pattern PatternKind "pattern" {
                    MatchValue { value: &'a Expr<'a> },
                    MatchSingleton { value: Constant<'a> },
                    MatchSequence { patterns: &'a [Pattern<'a>] },
                    MatchMapping { keys: &'a [Expr<'a>], patterns: &'a [Pattern<'a>], rest: Option<Name<'a>> },
                    MatchClass {
                        cls: &'a Expr<'a>, patterns: &'a [Pattern<'a>], kwd_attrs: &'a [Name<'a>],
                        kwd_patterns: &'a [Pattern<'a>]
                    },
                    MatchStar { name: Option<Name<'a>> },
                    MatchAs { pattern: Option<&'a Pattern<'a>>, name: Option<Name<'a>> },
                    MatchOr { patterns: &'a [Pattern<'a>] },
                }
                TypeParam TypeParamKind "type_param" {
                    TypeVar { name: Name<'a>, bound: Option<&'a Expr<'a>>, default_value: Option<&'a Expr<'a>> },
                    ParamSpec { name: Name<'a>, default_value: Option<&'a Expr<'a>> },
                    TypeVarTuple { name: Name<'a>, default_value: Option<&'a Expr<'a>> },
                }
            }
        }
    };
}
