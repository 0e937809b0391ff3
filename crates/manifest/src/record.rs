//! Reading and checking a manifest.

use std::collections::HashSet;
use std::fmt;

use serde::Deserialize;

use crate::{Effects, Flags, Regions};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    /// The Rust module that each `impl` is relative to.
    pub intrinsics_namespace: String,
    pub intrinsics: Vec<Record>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Record {
    pub name: String,
    #[serde(default)]
    pub description: String,
    pub class_name: Option<String>,
    pub method_name: Option<String>,
    pub space: Option<String>,
    #[serde(default, rename = "static")]
    pub is_static: bool,
    pub signature: Signature,
    #[serde(rename = "impl")]
    pub implementation: String,
    pub codegen_func: Option<String>,
    pub codegen_arch: Option<Vec<Arch>>,
    #[serde(default)]
    pub codegen_virt: bool,
    pub llvm_codegen_func: Option<String>,
    #[serde(default)]
    pub safe_intrinsic: bool,
    #[serde(default)]
    pub set_flags: Vec<String>,
    #[serde(default)]
    pub clear_flags: Vec<String>,
    pub reads: Option<Vec<String>>,
    pub writes: Option<Vec<String>>,
    /// The positions in `signature.args` whose reference passes to the callee.
    #[serde(default)]
    pub consumes: Vec<usize>,
    /// The result is kept alive by the first argument, until something in `reads` is written.
    #[serde(default)]
    pub borrowed_result: bool,
    /// The operand of `CALL_INTRINSIC_1` or `CALL_INTRINSIC_2`, by the number of arguments, that calls this record.
    pub slot: Option<u8>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Signature {
    pub ret: String,
    #[serde(default)]
    pub args: Vec<String>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Arch {
    Amd64,
    Arm64,
    Arm32,
}

#[derive(Debug)]
pub enum Error {
    Yaml(Box<serde_saphyr::Error>),
    Record { name: String, problem: String },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Yaml(error) => error.fmt(f),
            Self::Record { name, problem } => write!(f, "intrinsic {name}: {problem}"),
        }
    }
}

impl std::error::Error for Error {}

impl Manifest {
    pub fn parse(text: &str) -> Result<Self, Error> {
        let manifest: Self = serde_saphyr::from_str(text).map_err(|error| Error::Yaml(Box::new(error)))?;
        let mut names = HashSet::new();
        for record in &manifest.intrinsics {
            record.effects()?;
            if !names.insert(&record.name) {
                return Err(record.error("declared twice"));
            }
            if record.consumes.iter().any(|&position| position >= record.signature.args.len()) {
                return Err(record.error("consumes an argument that it does not have"));
            }
        }
        Ok(manifest)
    }
}

impl Record {
    pub fn error(&self, problem: impl Into<String>) -> Error {
        Error::Record { name: self.name.clone(), problem: problem.into() }
    }

    /// The type of the implicit first argument, if there is one.
    pub fn receiver(&self) -> Option<&str> {
        self.class_name.as_deref().filter(|_| !self.is_static)
    }

    /// The inline emitter for a target. Without one, `impl` is called.
    pub fn emitter(&self, target: Arch) -> Option<&str> {
        self.codegen_func.as_deref().filter(|_| self.codegen_arch.as_ref().is_none_or(|all| all.contains(&target)))
    }

    pub fn effects(&self) -> Result<Effects, Error> {
        let flags = self.flags()?;
        let regions =
            |names: &Option<Vec<String>>, default| names.as_ref().map_or(Ok(default), |n| self.union(n, "region"));
        let reads = regions(&self.reads, Regions::all())?;
        let mut writes = regions(&self.writes, Regions::empty())?;
        if flags.intersects(Flags::HEAP_INV | Flags::BARRIER) {
            writes = Regions::all();
        }
        let pinned = Flags::NO_DCE | Flags::NO_HOIST | Flags::NO_CSE;
        if flags.contains(Flags::RUNTIME_CALL) && !flags.contains(Flags::HEAP_INV | Flags::REQUIRE_STATE) {
            return Err(self.error("runtime_call needs heap_inv and require_state, since Python code can do anything"));
        }
        if !writes.is_empty() && !flags.contains(pinned) {
            return Err(self.error("writing the heap needs no_dce, no_hoist and no_cse"));
        }
        if flags.contains(Flags::CAN_THROW) && !flags.contains(Flags::NO_DCE | Flags::NO_HOIST) {
            return Err(self.error("can_throw needs no_dce and no_hoist"));
        }
        if flags.contains(Flags::CAN_DEOPTIMIZE) && flags.intersects(Flags::CAN_THROW | Flags::RUNTIME_CALL) {
            return Err(self.error("can_deoptimize excludes can_throw and runtime_call"));
        }
        Ok(Effects { flags, reads, writes })
    }

    fn flags(&self) -> Result<Flags, Error> {
        let set: Flags = self.union(&self.set_flags, "flag")?;
        let clear: Flags = self.union(&self.clear_flags, "flag")?;
        if let Some((name, _)) = (set & clear).iter_names().next() {
            return Err(self.error(format!("{} is both set and cleared", name.to_lowercase())));
        }
        if set.contains(Flags::CAN_THROW) && clear.intersects(Flags::REQUIRE_STATE | Flags::RUNTIME_CALL) {
            return Err(self.error("can_throw is set while require_state or runtime_call is cleared"));
        }
        let made_safe = if self.safe_intrinsic { Flags::UNSAFE } else { Flags::empty() };
        Ok((Flags::DEFAULT - clear - made_safe) | set)
    }

    fn union<Set: bitflags::Flags>(&self, names: &[String], kind: &str) -> Result<Set, Error> {
        names.iter().try_fold(Set::empty(), |set, name| {
            let member = Set::from_name(&name.to_uppercase()).filter(|_| *name == name.to_lowercase());
            Ok(set.union(member.ok_or_else(|| self.error(format!("unknown {kind} `{name}`")))?))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(keys: &str) -> Result<Record, String> {
        let text = format!(
            "intrinsics_namespace: m\nintrinsics:\n- {{name: X, impl: x, signature: {{ret: f64, args: [f64]}}, {keys}}}"
        );
        Manifest::parse(&text).map(|mut manifest| manifest.intrinsics.remove(0)).map_err(|error| error.to_string())
    }

    fn effects(keys: &str) -> Effects {
        record(keys).unwrap().effects().unwrap()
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
            ("set_flags: [no_dec]", "unknown flag `no_dec`"),
            ("reads: [lists]", "unknown region `lists`"),
            ("set_flags: [alloc], clear_flags: [alloc]", "alloc is both set and cleared"),
            ("set_flags: [can_throw], clear_flags: [require_state]", "can_throw is set while"),
            ("clear_flags: [heap_inv]", "runtime_call needs heap_inv"),
            ("safe_intrinsic: true, writes: [dict]", "writing the heap needs no_dce"),
            ("consumes: [1]", "consumes an argument"),
            ("safe_intrinsik: true", "safe_intrinsik"),
        ] {
            let error = record(keys).unwrap_err();
            assert!(error.contains(message), "{keys}: {error}");
        }
    }
}
