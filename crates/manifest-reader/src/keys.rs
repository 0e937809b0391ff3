//! Every key of the format. Checking and the JSON Schema both come from these tables.

use std::rc::Rc;

use taipan_manifest::{Arch, Flags, Regions};

use crate::problems::{Problem, Span, Word};
use crate::record::Dialect;
use crate::yaml::{Content, Node};
use crate::{bind, library};

pub struct Key {
    pub name: &'static str,
    pub shape: Shape,
    /// The one dialect that has it, if only one does.
    pub only: Option<Dialect>,
    pub is_required: bool,
    pub help: &'static str,
}

#[derive(Clone, Copy)]
pub enum Shape {
    Text,
    Switch,
    /// From 0 to 255.
    Index,
    Flag,
    Region,
    Arch,
    Type,
    List(&'static Self),
    Map(&'static [Key]),
}

const fn key(name: &'static str, shape: Shape, help: &'static str) -> Key {
    Key { name, shape, only: None, is_required: false, help }
}

impl Key {
    const fn only(self, dialect: Dialect) -> Self {
        Self { only: Some(dialect), ..self }
    }

    const fn required(self) -> Self {
        Self { is_required: true, ..self }
    }

    pub fn is_in(&self, dialect: Dialect) -> bool {
        self.only.is_none_or(|only| only == dialect) || dialect == Dialect::Any
    }
}

pub const MANIFEST: Shape = Shape::Map(&[
    key("library", Shape::Text, "A path relative to the manifest, or the name of a system library.")
        .only(Dialect::Library),
    key("description", Shape::Text, "The module's docstring."),
    key("intrinsics_namespace", Shape::Text, "The Rust module that each impl of the runtime's is relative to."),
    key("intrinsics", Shape::List(&RECORD), "The records.").required(),
]);

const RECORD: Shape = Shape::Map(&[
    key("name", Shape::Text, "Tells the record from all others.").required(),
    key("description", Shape::Text, "What the function does."),
    key("impl", Shape::Text, "The function that is called. In a library it is `name` by default."),
    key("signature", SIGNATURE, "The types, without any receiver.").required(),
    key("class_name", Shape::Text, "The Python class or module that has the function."),
    key("method_name", Shape::Text, "What Python calls the function. In a library it is `name` by default."),
    key("static", Shape::Switch, "There is no receiver."),
    key("space", Shape::Text, "The record's group. Any but `core` is bound only when it is imported."),
    key("safe_intrinsic", Shape::Switch, "Clears the eight flags that hold the optimiser back."),
    key("set_flags", Shape::List(&Shape::Flag), "Flags to add."),
    key("clear_flags", Shape::List(&Shape::Flag), "Flags to remove from the defaults."),
    key("reads", Shape::List(&Shape::Region), "The parts of the heap that the result depends on."),
    key("writes", Shape::List(&Shape::Region), "The parts of the heap that the function changes."),
    key("release_gil", Shape::Switch, "Other threads run during the call.").only(Dialect::Library),
    key("codegen_func", Shape::Text, "Emits IR in place of the call.").only(Dialect::Runtime),
    key("codegen_arch", Shape::List(&Shape::Arch), "Where the emitter is used.").only(Dialect::Runtime),
    key("codegen_virt", Shape::Switch, "An architecture may override the emitter.").only(Dialect::Runtime),
    key("llvm_codegen_func", Shape::Text, "An emitter for an LLVM back end.").only(Dialect::Runtime),
    key("consumes", Shape::List(&Shape::Index), "The arguments whose references it takes.").only(Dialect::Runtime),
    key("borrowed_result", Shape::Switch, "The first argument keeps the result alive.").only(Dialect::Runtime),
    key("slot", Shape::Index, "The operand of the intrinsic opcode that calls it.").only(Dialect::Runtime),
]);

const SIGNATURE: Shape = Shape::Map(&[
    key("ret", Shape::Type, "The type of the result.").required(),
    key("args", Shape::List(&Shape::Type), "The types of the arguments."),
]);

fn every_name<Set: bitflags::Flags>() -> Vec<String> {
    Set::FLAGS.iter().map(|flag| flag.name().to_lowercase()).collect()
}

fn switch(text: &str) -> Option<bool> {
    match &*text.to_lowercase() {
        "true" | "yes" | "on" => Some(true),
        "false" | "no" | "off" => Some(false),
        _ => None,
    }
}

impl Shape {
    /// The words that it can be, if they are few.
    pub fn choices(self, dialect: Dialect) -> Option<Vec<String>> {
        Some(match (self, dialect) {
            (Self::Flag, _) => every_name::<Flags>(),
            (Self::Region, _) => every_name::<Regions>(),
            (Self::Arch, _) => Arch::ALL.map(|arch| arch.name().into()).into(),
            (Self::Type, Dialect::Library) => library::type_names().map(String::from).collect(),
            (Self::Type, Dialect::Runtime) => bind::type_names().map(String::from).collect(),
            _ => return None,
        })
    }

    /// Finds what is misspelt, missing or of the wrong kind. `name` is the key that the node is under.
    pub(crate) fn check(self, node: &Node, name: &str, dialect: Dialect, problems: &mut Problems) {
        let expected = match (self, &node.content) {
            (Self::Map(keys), Content::Map(entries)) => {
                return check_entries(keys, entries, &node.at, dialect, problems);
            }
            (Self::List(item), Content::List(items)) => {
                let name = format!("each item of {name}");
                return items.iter().for_each(|node| item.check(node, &name, dialect, problems));
            }
            (Self::Map(_), _) => "a mapping",
            (Self::List(_), _) => "a list",
            (Self::Switch, Content::Text(text)) if switch(text).is_some() => return,
            (Self::Switch, _) => "true or false",
            (Self::Index, Content::Text(text)) if text.parse::<u8>().is_ok() => return,
            (Self::Index, _) => "a number from 0 to 255",
            (_, _) if let Some(word) = node.word() => return self.check_word(&word, dialect, problems),
            (_, _) => "text",
        };
        problems.push(Problem::new(&node.at, format!("{name} must be {expected}")));
    }

    fn check_word(self, word: &Word, dialect: Dialect, problems: &mut Problems) {
        let (kind, is_known) = match (self, dialect) {
            (Self::Flag, _) => ("flag", crate::effects::member::<Flags>(word).is_some()),
            (Self::Region, _) => ("region", crate::effects::member::<Regions>(word).is_some()),
            (Self::Arch, _) => ("architecture", Arch::named(word).is_some()),
            (Self::Type, Dialect::Library) => ("type", library::c_type(word).is_some()),
            (Self::Type, Dialect::Runtime) => ("type", bind::type_names().any(|name| name == &**word)),
            _ => return,
        };
        if !is_known {
            let is_advised = problems.len() < MOST_ADVISED;
            let problem = word.unknown(kind, is_advised.then(|| self.choices(dialect)).flatten().unwrap_or_default());
            problems.push(match library::translation(word).filter(|_| kind == "type" && dialect == Dialect::Library) {
                Some(name) => problem.advising(format!("did you mean `{name}`?")),
                None => problem,
            });
        }
    }
}

type Problems = Vec<Problem>;

/// Finding the nearest name takes time, which is wasted on more problems than are shown.
const MOST_ADVISED: usize = 200;

fn check_entries(keys: &[Key], entries: &[(Word, Rc<Node>)], at: &Span, dialect: Dialect, problems: &mut Problems) {
    for (word, node) in entries {
        match keys.iter().find(|key| key.name == &**word) {
            None if dialect == Dialect::Any => {}
            None => {
                let advised = keys.iter().filter(|key| key.is_in(dialect) && problems.len() < MOST_ADVISED);
                problems.push(word.unknown("key", advised.map(|key| key.name)));
            }
            Some(key) if !key.is_in(dialect) => {
                let whose = if dialect == Dialect::Library { "the runtime's own manifests" } else { "a `library`" };
                problems.push(word.problem(format!("`{}` is only for {whose}", key.name)));
            }
            Some(key) if matches!(node.content, Content::Null) => {
                problems.extend(key.is_required.then(|| word.problem(format!("`{}` has no value", key.name))));
            }
            Some(key) => key.shape.check(node, &format!("`{}`", key.name), dialect, problems),
        }
    }
    let missing = keys.iter().filter(|key| key.is_required && entries.iter().all(|(word, _)| &**word != key.name));
    problems.extend(missing.map(|key| Problem::new(at, format!("`{}` is missing", key.name))));
}

/// Reads a mapping that has been checked. Whatever was wrong reads as absent.
#[derive(Clone, Copy)]
pub(crate) struct Fields<'a>(pub Option<&'a Node>);

impl<'a> Fields<'a> {
    pub fn entry(self, name: &str) -> Option<&'a (Word, Rc<Node>)> {
        let Content::Map(entries) = &self.0?.content else { return None };
        entries.iter().find(|(key, _)| &**key == name)
    }

    pub fn node(self, name: &str) -> Option<&'a Node> {
        Some(&*self.entry(name)?.1).filter(|node| !matches!(node.content, Content::Null))
    }

    pub fn word(self, name: &str) -> Option<Word> {
        self.node(name)?.word().filter(|word| !word.is_empty())
    }

    pub fn words(self, name: &str) -> Option<Vec<Word>> {
        Some(self.node(name)?.items().iter().filter_map(|item| item.word()).collect())
    }

    pub fn switch(self, name: &str) -> bool {
        self.word(name).and_then(|word| switch(&word)) == Some(true)
    }
}
