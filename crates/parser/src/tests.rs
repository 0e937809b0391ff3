use taipan_ast::{Arena, Constant, ExprKind, Mod, unparse};

use crate::{DecodeError, Error, ErrorKind, Mode, Options, decode_source, parse};

fn outcome(source: &str, options: Options) -> Result<(), Box<Error>> {
    parse(&Arena::new(), source, &options, &mut Vec::new()).map(drop)
}

fn with_expression<R>(source: &str, inspect: impl FnOnce(&taipan_ast::Expr) -> R) -> R {
    let (arena, options) = (Arena::new(), Options { mode: Mode::Eval, ..Options::default() });
    match parse(&arena, source, &options, &mut Vec::new()) {
        Ok(Mod::Expression { body }) => inspect(body),
        other => panic!("{source:?} gave {other:?}"),
    }
}

fn normal_form(source: &str) -> String {
    with_expression(source, |body| String::from_utf8(unparse(body).unwrap()).unwrap())
}

/// A small seeded generator, so that failures repeat.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    fn pick<'a>(&mut self, options: &[&'a str]) -> &'a str {
        options[self.below(options.len())]
    }

    /// An expression in which every operand has parentheses of its own.
    fn expression(&mut self, depth: u32) -> String {
        const LEAVES: &[&str] = &["a", "1", "2.5", "3j", "'s'", "b'\\0'", "None", "...", "f'{a!r:>{b}}'", "t'{a}'"];
        const FORMS: &[&str] = &[
            "$ + $",
            "$ - $",
            "$ * $",
            "$ ** $",
            "$ << $",
            "$ | $",
            "$ & $",
            "$ and $",
            "$ or $",
            "not $",
            "-$",
            "$ < $ <= $",
            "$ is not $",
            "$ if $ else $",
            "lambda x, y=$: $",
            "$.b",
            "$[$:$]",
            "$($, *$, k=$)",
            "[$ for x in $ if $]",
            "{$: $, **$}",
            "$, $",
            "await $",
        ];
        if depth == 0 {
            return self.pick(LEAVES).to_owned();
        }
        let form = self.pick(FORMS);
        form.chars()
            .map(|each| if each == '$' { format!("({})", self.expression(depth - 1)) } else { each.into() })
            .collect()
    }
}

#[test]
fn operators_group_by_precedence() {
    for (source, normal) in [
        ("(a + (b * c))", "a + b * c"),
        ("(a + b) * c", "(a + b) * c"),
        ("(a - b) - (c - d)", "a - b - (c - d)"),
        ("-(a ** (b ** c))", "-a ** b ** c"),
        ("(not (a == b)) or (c and d)", "not a == b or c and d"),
        ("a if b else (c if d else e)", "a if b else c if d else e"),
    ] {
        assert_eq!(normal_form(source), normal);
    }
}

#[test]
fn unparsing_keeps_the_tree() {
    let without_positions = |source: &str| {
        with_expression(source, |body| format!("{body:?}"))
            .split("Span")
            .map(|part| part.split_once('}').map_or(part, |it| it.1).to_owned())
            .collect::<String>()
    };
    let mut random = Random(1);
    for _ in 0..300 {
        let source = random.expression(3);
        assert_eq!(without_positions(&normal_form(&source)), without_positions(&source), "{source}");
    }
}

#[test]
fn literals_have_their_values() {
    for (source, value) in [
        ("0x_ff", Constant::Int(255)),
        ("18446744073709551616", Constant::BigInt { negative: false, magnitude: &[0, 0, 0, 0, 0, 0, 0, 0, 1] }),
        ("1_0.5e1", Constant::Float(105.0)),
        (r"'\ud800' 'é\N{DIGIT ONE}\101'", Constant::Str(b"\xed\xa0\x80\xc3\xa91A")),
        ("'''a\r\nb\rc'''", Constant::Str(b"a\nb\nc")),
        (r"rb'\n' b'\n'", Constant::Bytes(b"\\n\n")),
    ] {
        with_expression(source, |body| {
            assert!(matches!(body.kind, ExprKind::Constant { value: found, .. } if found == value), "{source}")
        });
    }
}

#[test]
fn errors_name_the_mistake_and_its_place() {
    for (source, message, place) in [
        ("f(a b)", "invalid syntax. Perhaps you forgot a comma?", (1, 3, 6)),
        ("é = (1,\n2,\n", "'(' was never closed", (1, 5, 0)),
        ("if a\n  pass", "expected ':'", (1, 5, 6)),
        ("if a:\npass", "expected an indented block after 'if' statement on line 1", (2, 1, 5)),
        ("if a:\n\tb\n        c", "inconsistent use of tabs and spaces in indentation", (3, 1, 0)),
        ("del a, f()", "cannot delete function call", (1, 8, 11)),
        ("f'{a!z}'", "f-string: invalid conversion character 'z': expected 's', 'r', or 'a'", (1, 6, 7)),
        ("a = = 1\n'", "unterminated string literal (detected at line 2)", (2, 1, 1)),
        ("a $ b", "invalid syntax", (1, 3, 4)),
    ] {
        let error = outcome(source, Options::default()).unwrap_err();
        assert_eq!((&*error.message, (error.line, error.offset, error.end_offset)), (message, place), "{source}");
    }
}

#[test]
fn only_text_that_could_go_on_is_incomplete() {
    let options =
        Options { mode: Mode::Single, allow_incomplete_input: true, dont_imply_dedent: true, ..Options::default() };
    for (source, is_incomplete) in
        [("(1,", true), ("if a:\n  b", true), ("'''a", true), ("0x", false), ("a b\n", false)]
    {
        assert_eq!(outcome(source, options).unwrap_err().kind == ErrorKind::IncompleteInput, is_incomplete, "{source}");
    }
}

#[test]
fn any_run_of_tokens_parses_or_fails_within_the_text() {
    const PIECES: &[&str] = &[
        "(",
        ")",
        "[",
        "]",
        "{",
        "}",
        ",",
        ":",
        "=",
        ":=",
        "*",
        "**",
        ".",
        "!",
        "\n",
        "\n  ",
        "\t",
        "\\",
        "\r",
        "#",
        " if ",
        " else ",
        " for ",
        " in ",
        " not ",
        "lambda ",
        "def ",
        "class ",
        "match ",
        "case ",
        "with ",
        " as ",
        "try:",
        "except",
        "import ",
        "type ",
        "async ",
        "yield ",
        "a",
        "é",
        "1",
        "0x",
        "1e",
        "'",
        "'''",
        "f'",
        "t\"",
        "\\N{",
        "# type: a",
    ];
    let mut random = Random(2);
    for _ in 0..20_000 {
        let source: String = (0..random.below(12)).map(|_| random.pick(PIECES)).collect();
        let mode = [Mode::Exec, Mode::Eval, Mode::Single, Mode::FuncType][random.below(4)];
        if let Err(error) = outcome(&source, Options { mode, type_comments: true, ..Options::default() }) {
            assert!(error.line as usize <= source.split(['\n', '\r']).count(), "{source:?}");
        }
    }
}

#[test]
fn diagnosis_of_nested_brackets_does_not_explode() {
    for opener in ["(", "[", "{", "f(", "a[", "{1:", "(lambda x=", "[a for a in ", "f(k="] {
        let closer: String = opener.chars().filter_map(|each| Some([')', ']', '}']["([{".find(each)?])).collect();
        for (mistake, closed) in ["a a", "a;", "a $", "a = 1;", ""].iter().flat_map(|it| [(it, 40), (it, 0)]) {
            let source = format!("{}{mistake}{} ?", opener.repeat(40), closer.repeat(closed));
            assert_eq!(outcome(&source, Options::default()).unwrap_err().kind, ErrorKind::Syntax);
        }
    }
}

#[test]
fn nesting_stops_at_the_floor_of_the_stack() {
    let marker = 0;
    let options = Options { stack_floor: (&raw const marker).addr() - (256 << 10), ..Options::default() };
    for prefix in ["-", "not ", "lambda:", "a if b else ", "2**"] {
        assert_eq!(outcome(&(prefix.repeat(100_000) + "1"), options).unwrap_err().kind, ErrorKind::TooComplex);
    }
    assert_eq!(outcome(&("1+".repeat(100_000) + "1"), options), Ok(()));
}

#[test]
fn warnings_keep_their_place_without_copying_the_line() {
    let (source, mut warnings) = (r"'é\d',".repeat(50_000), Vec::new());
    parse(&Arena::new(), &source, &Options::default(), &mut warnings).unwrap();
    assert_eq!((warnings.len(), warnings[1].to_error(&source).offset), (50_000, 9));
}

#[test]
fn coding_lines_choose_the_decoder() {
    let decoded = |bytes| decode_source(bytes, |_, name| Ok::<_, ()>(name.to_owned()));
    assert_eq!(decoded(b"#!python\r\n# -*- coding: Latin_1-unix -*-\r\n").unwrap(), "iso-8859-1");
    assert_eq!(decoded(b"\xef\xbb\xbfa\n# coding: koi8-r").unwrap(), "a\n# coding: koi8-r");
    assert!(matches!(decoded(b"\xef\xbb\xbf# coding: koi8-r"), Err(DecodeError::ConflictsWithMark { line: 1, .. })));
    assert!(matches!(decoded(b"a\xff"), Err(DecodeError::InvalidUtf8 { offset: 1, declared: false })));
}
