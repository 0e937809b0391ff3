//! A manifest and its records.

use std::collections::HashSet;

use taipan_manifest::foreign::Overload;
use taipan_manifest::{Arch, Effects};

use crate::effects::{Declared, Implied, names};
use crate::keys::{self, Fields};
use crate::problems::{Problem, Source, Word};
use crate::yaml::{self, MAX_FILE_SIZE};
use crate::{bind, library};

/// Whose manifest it is, which decides the keys and types that it may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Anyone's, such as ArkCompiler's. Unknown keys and types pass, and it cannot be bound.
    Any,
    Runtime,
    /// A user's, which names a shared library.
    Library,
}

#[derive(Debug)]
pub struct Manifest {
    pub source: Source,
    pub library: Option<Word>,
    pub description: Option<Word>,
    /// The Rust module that each `impl` is relative to.
    pub namespace: Option<Word>,
    pub records: Vec<Record>,
}

/// [`keys`] says what each field means.
#[derive(Debug)]
pub struct Record {
    pub name: Word,
    pub description: Option<Word>,
    pub class_name: Option<Word>,
    pub method_name: Option<Word>,
    pub space: Option<Word>,
    pub is_static: bool,
    pub ret: Word,
    pub args: Vec<Word>,
    pub implementation: Option<Word>,
    pub codegen_func: Option<Word>,
    pub codegen_arch: Vec<Arch>,
    pub codegen_virt: bool,
    pub llvm_codegen_func: Option<Word>,
    pub consumes: Vec<usize>,
    pub borrowed_result: bool,
    pub slot: Option<u8>,
    pub releases_gil: bool,
    pub declared: Declared,
    /// What the optimiser is told: the declared flags, and those that they imply.
    pub effects: Effects,
    pub implied: Vec<Implied>,
    /// In a manifest with a `library`.
    pub overload: Option<Overload>,
}

impl Manifest {
    /// Reads the contents of the file at `path`. One with a `library` is held to that dialect's rules, and any other to
    /// those of `otherwise`. The error is a report of every problem.
    pub fn parse(path: &str, contents: &[u8], otherwise: Dialect) -> Result<Self, String> {
        if contents.len() > MAX_FILE_SIZE {
            return Err(format!("{path} is larger than {} MiB, the limit for a manifest", MAX_FILE_SIZE >> 20));
        }
        let source = Source::new(path, &String::from_utf8_lossy(contents));
        if str::from_utf8(contents).is_err() || contents.contains(&0) {
            let start = source.text.find([char::REPLACEMENT_CHARACTER, '\0']).unwrap_or(0);
            let problem = Problem::new(&(start..start), "this is not UTF-8 text").advising("save the file as UTF-8");
            return Err(source.report(vec![problem]));
        }
        let mut problems = Vec::new();
        let root = match yaml::parse(&source.text, &mut problems) {
            Ok(root) => root,
            Err(fatal) => {
                // Text that was pasted from a web page fails some way after the character that is to blame.
                let blame = |at| Problem::new(&(at..at), "YAML does not take this no-break space for a space");
                problems.extend(source.text.find('\u{a0}').map(blame).into_iter().chain([fatal]));
                return Err(source.report(problems));
            }
        };
        let fields = Fields(Some(&root));
        let is_users = fields.entry("library").is_some()
            || otherwise == Dialect::Runtime && fields.entry("intrinsics_namespace").is_none();
        let dialect = if is_users { Dialect::Library } else { otherwise };
        keys::MANIFEST.check(&root, "a manifest", dialect, &mut problems);
        let listed = fields.node("intrinsics").map_or(&[][..], |list| list.items());
        let mut records: Vec<_> =
            listed.iter().filter_map(|it| Record::read(Fields(Some(it)), &mut problems)).collect();
        let mut seen = HashSet::new();
        for name in records.iter().map(|record| &record.name).filter(|name| !seen.insert(&name.text)) {
            let advice = "give overloads one `method_name`, and a `name` each";
            problems.push(name.problem(format!("{} is declared twice", name.quoted())).advising(advice));
        }
        match dialect {
            Dialect::Any => {}
            Dialect::Runtime => records.iter().for_each(|record| record.check_for_runtime(&mut problems)),
            Dialect::Library => library::resolve(&mut records, &mut problems),
        }
        let [library, description, namespace] =
            ["library", "description", "intrinsics_namespace"].map(|key| fields.word(key));
        if dialect == Dialect::Library && library.is_none() {
            problems.push(Problem::new(&root.at, "`library` is missing").advising("name the shared library"));
        }
        match problems.is_empty() {
            true => Ok(Self { source, library, description, namespace, records }),
            false => Err(source.report(problems)),
        }
    }
}

impl Record {
    fn read(fields: Fields, problems: &mut Vec<Problem>) -> Option<Self> {
        let (declared, signature) = (Declared::read(fields, problems), Fields(fields.node("signature")));
        let (effects, implied) = declared.in_runtime();
        let name = fields.node("name")?.word()?;
        if name.is_empty() {
            problems.push(name.problem("`name` has no value"));
        }
        Some(Self {
            name,
            description: fields.word("description"),
            class_name: fields.word("class_name"),
            method_name: fields.word("method_name"),
            space: fields.word("space"),
            is_static: fields.switch("static"),
            ret: signature.word("ret").unwrap_or_default(),
            args: signature.words("args").unwrap_or_default(),
            implementation: fields.word("impl"),
            codegen_func: fields.word("codegen_func"),
            codegen_arch: match fields.words("codegen_arch") {
                Some(words) => words.iter().filter_map(|word| Arch::named(word)).collect(),
                None => Arch::ALL.into(),
            },
            codegen_virt: fields.switch("codegen_virt"),
            llvm_codegen_func: fields.word("llvm_codegen_func"),
            consumes: fields.words("consumes").unwrap_or_default().iter().filter_map(|it| it.parse().ok()).collect(),
            borrowed_result: fields.switch("borrowed_result"),
            slot: fields.word("slot").and_then(|word| word.parse().ok()),
            releases_gil: fields.switch("release_gil"),
            declared,
            effects,
            implied,
            overload: None,
        })
    }

    /// The runtime's records must spell out their flags, since those decide the type of `impl`.
    fn check_for_runtime(&self, problems: &mut Vec<Problem>) {
        let mut messages = bind::mistakes(self);
        messages.extend(self.implied.iter().map(|it| format!("{} needs {}", it.cause, names(&it.flags).join(", "))));
        problems.extend(messages.into_iter().map(|message| self.name.problem(message)));
    }

    pub fn space_name(&self) -> &str {
        self.space.as_deref().unwrap_or("core")
    }

    /// The type of the implicit first argument, if there is one.
    pub fn receiver(&self) -> Option<&Word> {
        self.class_name.as_ref().filter(|_| !self.is_static)
    }

    /// The inline emitter for a target. Without one, `impl` is called.
    pub fn emitter(&self, target: Arch) -> Option<&str> {
        self.codegen_func.as_deref().filter(|_| self.codegen_arch.contains(&target))
    }
}

#[cfg(test)]
mod tests {
    use taipan_manifest::{Flags, Regions};

    use super::*;

    fn record(keys: &str) -> Result<Record, String> {
        let text = format!(
            "intrinsics_namespace: m\nintrinsics:\n- {{name: X, impl: x, signature: {{ret: i64, args: [f64]}}, {keys}}}"
        );
        Manifest::parse("m.yaml", text.as_bytes(), Dialect::Runtime).map(|mut manifest| manifest.records.remove(0))
    }

    fn effects(keys: &str) -> Effects {
        record(keys).unwrap().effects
    }

    #[test]
    fn the_worst_is_assumed() {
        assert_eq!(effects(""), Effects::WORST);
    }

    #[test]
    fn set_flags_apply_after_safe_intrinsic() {
        let effects = effects("safe_intrinsic: true, set_flags: [no_cse], clear_flags: [acc_read], reads: [cell]");
        assert_eq!(effects.flags, Flags::CALL | Flags::ACC_WRITE | Flags::NO_CSE);
        assert_eq!((effects.reads, effects.writes), (Regions::CELL, Regions::empty()));
    }

    #[test]
    fn barrier_has_two_spellings() {
        assert_eq!(effects("clear_flags: [barrier]"), effects("clear_flags: [compiler_barrier]"));
    }

    #[test]
    fn emitters_apply_to_their_targets() {
        assert_eq!(record("codegen_func: emit").unwrap().emitter(Arch::Arm32), Some("emit"));
        assert_eq!(record("codegen_func: emit, codegen_arch: [arm64]").unwrap().emitter(Arch::Amd64), None);
    }

    #[test]
    fn mistakes_are_named() {
        for (keys, message) in [
            ("set_flags: [no_dec]", "did you mean `no_dce`?"),
            ("reads: [lists]", "unknown region `lists`"),
            ("set_flags: [alloc], clear_flags: [alloc]", "`alloc` is both set and cleared"),
            ("set_flags: [can_throw], clear_flags: [require_state]", "`can_throw` is set while"),
            ("clear_flags: [heap_inv]", "`runtime_call` needs heap_inv"),
            ("safe_intrinsic: true, writes: [dict]", "writing the heap needs no_dce"),
            ("consumes: [1]", "consumes an argument"),
            ("safe_intrinsik: true", "did you mean `safe_intrinsic`?"),
            ("codegen_virt: true", "needs a `codegen_func`"),
            ("class_name: lisst", "unknown type `lisst`"),
        ] {
            let error = record(keys).unwrap_err();
            assert!(error.contains(message), "{keys}: {error}");
        }
    }
}
