//! From source or a tree, to code or a tree.

use crate::errors::Reporter;
use crate::nodes::{self, Ast, Exporter};
use crate::source::{self, Origin};
use taipan_ast::{Arena, Mod};
use taipan_bytecode::CodeFlags;
use taipan_compiler::{Diagnostic, Error, Features, Options};
use taipan_core::hooks::{COMPILE, CompileOptions};
use taipan_core::native::BUILTINS;
use taipan_core::prelude::*;
use taipan_core::{Code, audit, import};
use taipan_parser::Mode;

/// The bits of the `flags` argument.
pub mod flag {
    pub const DONT_IMPLY_DEDENT: u32 = 0x200;
    pub const ONLY_AST: u32 = 0x400;
    pub const TYPE_COMMENTS: u32 = 0x1000;
    pub const ALLOW_TOP_LEVEL_AWAIT: u32 = 0x2000;
    pub const ALLOW_INCOMPLETE_INPUT: u32 = 0x4000;
    pub const OPTIMIZED_AST: u32 = 0x8000 | ONLY_AST;
    pub const BARRY_AS_FLUFL: u32 = 0x40_0000;
    /// Every `__future__` feature, by its flag in code objects.
    pub const FUTURES: u32 = 0x1fe_0000;
    /// `nested_scopes`, which means nothing any more.
    const NESTED: u32 = 0x10;
    pub const ALL: u32 = DONT_IMPLY_DEDENT
        | OPTIMIZED_AST
        | TYPE_COMMENTS
        | ALLOW_TOP_LEVEL_AWAIT
        | ALLOW_INCOMPLETE_INPUT
        | FUTURES
        | NESTED;
}

/// One compilation.
pub struct Job<'a> {
    t: &'a Thread,
    report: Reporter<'a>,
    mode: Mode,
    flags: u32,
    optimize: u8,
    feature_version: Option<i32>,
}

impl<'a> Job<'a> {
    pub fn new(t: &'a Thread, options: &CompileOptions<'a>) -> PyResult<Self> {
        let mode = match (options.mode, options.flags & flag::ONLY_AST != 0) {
            ("exec", _) => Mode::Exec,
            ("eval", _) => Mode::Eval,
            ("single", _) => Mode::Single,
            ("func_type", true) => Mode::FuncType,
            ("func_type", false) => raise!(t, ValueError, "compile() mode 'func_type' requires flag PyCF_ONLY_AST"),
            (_, true) => raise!(t, ValueError, "compile() mode must be 'exec', 'eval', 'single' or 'func_type'"),
            (_, false) => raise!(t, ValueError, "compile() mode must be 'exec', 'eval' or 'single'"),
        };
        let optimize = u8::try_from(options.optimize).unwrap_or(t.interpreter().optimize.get());
        Ok(Self {
            t,
            report: Reporter { t, filename: options.filename },
            mode,
            flags: options.flags,
            optimize,
            feature_version: None,
        })
    }

    fn has(&self, flag: u32) -> bool {
        self.flags & flag == flag
    }

    fn futures(&self) -> CodeFlags {
        CodeFlags::from_bits_retain(self.flags & flag::FUTURES)
    }

    pub fn tree(&self, arena: &'a Arena, source: &'a Value, origin: Origin) -> PyResult<Mod<'a>> {
        let t = self.t;
        if source.is_instance::<Ast>() {
            audit!(t, "compile", source, ())?;
            return nodes::import(t, arena, source, self.mode);
        }
        let text = source::text(&self.report, arena, source, origin)?;
        audit!(t, "compile", Bytes::new(text.as_bytes()), self.report.filename)?;
        let defaults = taipan_parser::Options::default();
        let options = taipan_parser::Options {
            mode: self.mode,
            type_comments: self.has(flag::TYPE_COMMENTS),
            barry_as_flufl: self.has(flag::BARRY_AS_FLUFL),
            dont_imply_dedent: self.has(flag::DONT_IMPLY_DEDENT),
            allow_incomplete_input: self.has(flag::ALLOW_INCOMPLETE_INPUT),
            feature_version: self.feature_version.unwrap_or(defaults.feature_version),
            max_int_digits: number::MAX_STR_DIGITS.get(),
            stack_floor: (&raw const defaults).addr().saturating_sub(t.stack_remaining()),
        };
        let mut warnings = Vec::new();
        let tree = taipan_parser::parse(arena, text, &options, &mut warnings);
        for warning in &warnings {
            self.report.warn(&warning.message, warning.span.line, || {
                self.report.parser_error(&warning.to_error(text), text)
            })?;
        }
        tree.map_err(|error| self.report.parser_error(&error, text))
    }

    fn code(&self, source: &Value, origin: Origin) -> PyResult<Ref<Code>> {
        let arena = Arena::new();
        let tree = self.tree(&arena, source, origin)?;
        Code::from_plain(
            self.t,
            &self.compiling(|options, warnings| taipan_compiler::compile(&arena, &tree, options, warnings))?,
        )
    }

    /// Runs a stage of the compiler, and reports what it finds.
    pub fn compiling<T>(&self, stage: impl FnOnce(&Options, &mut Vec<Diagnostic>) -> Result<T, Error>) -> PyResult<T> {
        let options = Options {
            optimize: self.optimize,
            flags: self.futures(),
            allow_top_level_await: self.has(flag::ALLOW_TOP_LEVEL_AWAIT),
            stack_budget: self.t.stack_remaining(),
            ..Options::new(taipan_bytecode::Text(taipan_ast::encode_text(self.report.filename.as_text()).into()))
        };
        let mut warnings = Vec::new();
        let outcome = stage(&options, &mut warnings);
        for warning in &warnings {
            self.report.warn(&warning.message, warning.span.line, || self.report.diagnostic(warning))?;
        }
        outcome.map_err(|error| self.report.compiler_error(&error))
    }

    fn node(&self, source: &Value) -> PyResult {
        let arena = Arena::new();
        let tree = self.tree(&arena, source, Origin::Object)?;
        let features = Features::scan(&tree, self.futures()).map_err(|error| self.report.compiler_error(&error))?;
        let level = self.has(flag::OPTIMIZED_AST).then_some(self.optimize);
        Exporter::run(self.t, &arena, &tree, level, features.quotes_annotations())
    }
}

#[hook(COMPILE)]
fn compile_object(t: &Thread, source: &Value, options: &CompileOptions) -> PyResult<Ref<Code>> {
    Job::new(t, options)?.code(source, Origin::Object)
}

/// Compiles the `bytes` of a script. Faults in its encoding are told in terms of the file.
pub fn compile_file(t: &Thread, contents: &Value, options: &CompileOptions) -> PyResult<Ref<Code>> {
    Job::new(t, options)?.code(contents, Origin::File)
}

/// `os.fsdecode`.
pub fn decoded_path(t: &Thread, path: &Value) -> PyResult<Ref<Str>> {
    let text = match (path.downcast::<Str>(), path.downcast::<Bytes>()) {
        (Some(text), _) => text.to_ref(),
        (_, Some(bytes)) => Str::from_os_bytes(bytes.as_slice()),
        _ => return decoded_path(t, &call!(t, &import::import_attribute(t, "posix", "fspath")?, path)?),
    };
    if text.as_text().chars().any(|code| code == 0) {
        raise!(t, ValueError, "embedded null character");
    }
    Ok(text)
}

/// Compile source text or a syntax tree into code for exec() or eval().
///
/// `mode` is 'exec' for a module, 'eval' for an expression and 'single' for an interactive statement. `filename` is
/// what errors will name. The caller's future features apply as well as those in `flags`, unless `dont_inherit`.
#[function(
    BUILTINS,
    "compile(source, filename, mode, flags=0, dont_inherit=False, optimize=-1, *, _feature_version=-1)"
)]
#[expect(clippy::too_many_arguments, reason = "the signature is Python's")]
fn compile(
    t: &Thread,
    source: &Value,
    filename: &Value,
    mode: &str,
    flags: i32,
    dont_inherit: bool,
    optimize: i32,
    feature_version: i32,
) -> PyResult {
    let filename = decoded_path(t, filename)?;
    if flags as u32 & !flag::ALL != 0 {
        raise!(t, ValueError, "compile(): unrecognised flags");
    }
    if !(-1..=2).contains(&optimize) {
        raise!(t, ValueError, "compile(): invalid optimize value");
    }
    let inherited = t.frame().filter(|_| !dont_inherit).map_or(0, |frame| frame.code.flags.bits() & flag::FUTURES);
    let job = Job::new(t, &CompileOptions { filename: &filename, mode, flags: flags as u32 | inherited, optimize })?;
    if job.has(flag::ONLY_AST) {
        Job { feature_version: (feature_version >= 0).then_some(feature_version), ..job }.node(source)
    } else {
        job.code(source, Origin::Object).map(Value::from)
    }
}
