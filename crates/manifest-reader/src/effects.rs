//! From what a record writes to what the optimiser is told.

use taipan_manifest::{Effects, Flags, Regions};

use crate::keys::Fields;
use crate::problems::{Problem, Word};

const PINNED: Flags = Flags::NO_DCE.union(Flags::NO_HOIST).union(Flags::NO_CSE);

pub fn member<Set: bitflags::Flags>(name: &str) -> Option<Set> {
    Set::from_name(&name.to_uppercase()).filter(|_| name == name.to_lowercase())
}

/// The members of a set, as a manifest spells them.
pub fn names<Set: bitflags::Flags>(set: &Set) -> Vec<String> {
    set.iter_names()
        .map(|(name, _)| if name == "BARRIER" { "compiler_barrier".into() } else { name.to_lowercase() })
        .collect()
}

fn union<Set: bitflags::Flags>(words: &[Word]) -> Set {
    words.iter().filter_map(|word| member(word)).fold(Set::empty(), Set::union)
}

/// What a record says of its effects.
#[derive(Debug)]
pub struct Declared {
    /// The defaults, less those that are cleared, plus those that are set.
    pub flags: Flags,
    pub reads: Option<Regions>,
    pub writes: Option<Regions>,
}

/// Flags that others make necessary.
#[derive(Debug)]
pub struct Implied {
    pub flags: Flags,
    pub cause: &'static str,
}

impl Declared {
    pub(crate) fn read(record: Fields, problems: &mut Vec<Problem>) -> Self {
        let [set_words, clear_words] = ["set_flags", "clear_flags"].map(|key| record.words(key).unwrap_or_default());
        let (set, clear): (Flags, Flags) = (union(&set_words), union(&clear_words));
        for (word, flag) in set_words.iter().filter_map(|word| Some((word, member::<Flags>(word)?))) {
            if clear.contains(flag) {
                problems.push(word.problem(format!("{} is both set and cleared", word.quoted())));
            } else if flag == Flags::CAN_THROW && clear.intersects(Flags::REQUIRE_STATE | Flags::RUNTIME_CALL) {
                problems.push(word.problem("`can_throw` is set while `require_state` or `runtime_call` is cleared"));
            }
        }
        let made_safe = if record.switch("safe_intrinsic") { Flags::UNSAFE } else { Flags::empty() };
        let [reads, writes] = ["reads", "writes"].map(|key| record.words(key).map(|words| union(&words)));
        Self { flags: (Flags::DEFAULT - clear - made_safe) | set, reads, writes }
    }

    pub fn in_runtime(&self) -> (Effects, Vec<Implied>) {
        let (reads, writes) = (self.reads.unwrap_or(Regions::all()), self.writes.unwrap_or(Regions::empty()));
        complete(Effects { flags: self.flags, reads, writes }, Vec::new())
    }

    /// Unless it runs Python, C reaches only buffers and its own memory, which counts as one more buffer.
    pub fn in_library(&self, reads_buffer: bool, writes_buffer: bool, releases_gil: bool) -> (Effects, Vec<Implied>) {
        let buffer_if = |condition| if condition { Regions::BUFFER } else { Regions::empty() };
        let reads = self.reads.unwrap_or(Regions::BUFFER) | buffer_if(reads_buffer);
        let writes = self.writes.unwrap_or(buffer_if(self.flags.contains(PINNED))) | buffer_if(writes_buffer);
        let (mut effects, mut implied) = (Effects { flags: self.flags & Flags::UNSAFE, reads, writes }, Vec::new());
        for (applies, flags, cause) in [
            (releases_gil, Flags::UNSAFE, "releasing the GIL"),
            (self.flags.contains(Flags::ALLOC), Flags::NO_HOIST | Flags::NO_CSE, "`alloc`"),
            (self.flags.contains(Flags::REQUIRE_STATE), Flags::RUNTIME_CALL, "`require_state`"),
            (writes_buffer, PINNED, "a pointer that is not `const`"),
        ] {
            require(&mut effects, &mut implied, applies, flags, cause);
        }
        complete(effects, implied)
    }
}

fn require(effects: &mut Effects, implied: &mut Vec<Implied>, applies: bool, flags: Flags, cause: &'static str) {
    if applies && !effects.flags.contains(flags) {
        implied.push(Implied { flags: flags - effects.flags, cause });
        effects.flags |= flags;
    }
}

fn complete(mut effects: Effects, mut implied: Vec<Implied>) -> (Effects, Vec<Implied>) {
    let (runs_python, can_throw) = (effects.runs_python(), effects.can_throw());
    require(&mut effects, &mut implied, runs_python, Flags::HEAP_INV | Flags::REQUIRE_STATE, "`runtime_call`");
    if effects.flags.intersects(Flags::HEAP_INV | Flags::BARRIER) {
        effects.writes = Regions::all();
    }
    let writes = !effects.writes.is_empty();
    require(&mut effects, &mut implied, writes, PINNED, "writing the heap");
    require(&mut effects, &mut implied, can_throw, Flags::NO_DCE | Flags::NO_HOIST, "`can_throw`");
    (effects, implied)
}
