//! What a user sees of the executable from a shell. Every case is true of CPython too.

use std::fs;

use libtest_mimic::{Failed, Trial};

use crate::run::Python;

struct Case {
    name: &'static str,
    arguments: &'static [&'static str],
    /// Saved as `main.py`.
    script: &'static [u8],
    stdin: &'static str,
    status: i32,
    stdout: &'static str,
    /// Pieces that standard error must hold, in order. With none, it must be empty.
    stderr: &'static [&'static str],
}

const QUIET: Case =
    Case { name: "", arguments: &["main.py"], script: b"", stdin: "", status: 0, stdout: "", stderr: &[] };
const SHOW_ARGUMENTS: &[u8] = b"import sys\nprint(sys.argv[1:], __name__)\n";

const CASES: &[Case] = &[
    Case { name: "command", arguments: &["-c", "print(6 * 7)"], stdout: "42\n", ..QUIET },
    Case {
        name: "options after a script are its own",
        arguments: &["-B", "main.py", "-c", "--help"],
        script: SHOW_ARGUMENTS,
        stdout: "['-c', '--help'] __main__\n",
        ..QUIET
    },
    Case { name: "module", arguments: &["-Bmmain", "x"], script: SHOW_ARGUMENTS, stdout: "['x'] __main__\n", ..QUIET },
    Case { name: "program on standard input", arguments: &[], stdin: "print('piped')\n", stdout: "piped\n", ..QUIET },
    Case { name: "data on standard input", script: b"print(input()[::-1])", stdin: "abc\n", stdout: "cba\n", ..QUIET },
    Case { name: "optimising drops asserts", arguments: &["-O", "main.py"], script: b"assert False", ..QUIET },
    Case { name: "byte order mark and CRLF", script: b"\xef\xbb\xbfif 1:\r\n\tprint(1)\r\n", stdout: "1\n", ..QUIET },
    Case { name: "declared encoding", script: b"# coding: latin-1\nprint('\xe9')\n", stdout: "é\n", ..QUIET },
    Case { name: "undeclared encoding", script: b"print('\xe9')\n", status: 1, stderr: &["SyntaxError"], ..QUIET },
    Case { name: "exit status", script: b"raise SystemExit(3)", status: 3, ..QUIET },
    Case { name: "exit message", script: b"raise SystemExit('no good')", status: 1, stderr: &["no good\n"], ..QUIET },
    Case {
        name: "uncaught exception",
        script: b"def half(n):\n    return n // 0\nprint('before')\nhalf(4)\n",
        status: 1,
        stdout: "before\n",
        stderr: &[
            "Traceback (most recent call last):\n",
            "main.py\", line 4, in <module>\n    half(4)\n",
            "main.py\", line 2, in half\n    return n // 0\n           ~~^^~~\n",
            "ZeroDivisionError: division by zero\n",
        ],
        ..QUIET
    },
    Case {
        name: "syntax error",
        script: b"values = [1, 2,\n",
        status: 1,
        stderr: &["    values = [1, 2,\n             ^\nSyntaxError: '[' was never closed\n"],
        ..QUIET
    },
    Case {
        name: "runaway recursion",
        script: b"def down(): down()\ndown()\n",
        status: 1,
        stderr: &["RecursionError: maximum recursion depth exceeded\n"],
        ..QUIET
    },
    Case {
        name: "missing script",
        arguments: &["absent.py"],
        status: 2,
        stderr: &["can't open file", "absent.py': [Errno 2] No such file or directory\n"],
        ..QUIET
    },
    Case { name: "unknown option", arguments: &["-z"], status: 2, stderr: &["Unknown option: -z\nusage: "], ..QUIET },
    Case {
        name: "option without its argument",
        arguments: &["-c"],
        status: 2,
        stderr: &["Argument expected for the -c option\nusage: "],
        ..QUIET
    },
];

pub fn trials() -> impl Iterator<Item = Trial> {
    CASES.iter().map(|case| Trial::test(format!("command line: {}", case.name), || check(case)))
}

fn check(case: &Case) -> Result<(), Failed> {
    let mut python = Python::new()?;
    fs::write(python.folder().join("main.py"), case.script)?;
    python.command.args(case.arguments);
    let outcome = python.run(case.stdin)?;
    let after_pieces = case.stderr.iter().try_fold(&outcome.stderr[..], |text, piece| Some(text.split_once(piece)?.1));
    let stderr_matches = after_pieces.is_some() && case.stderr.is_empty() == outcome.stderr.is_empty();
    if outcome.status.code() == Some(case.status) && outcome.stdout == case.stdout && stderr_matches {
        return Ok(());
    }
    Err(format!("expected status {}, {:?} and {:?}, but got {outcome}", case.status, case.stdout, case.stderr).into())
}
