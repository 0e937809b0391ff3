//! The tests of `match`. The path goes on where the interpreter's routine is needed.

use taipan_core::prelude::*;
use taipan_core::types::{AttributeAccess, flags};
use taipan_core::watch::Subject;
use taipan_regcode::Routine;

use super::comparisons::inherits;
use super::emitters::{self, Argument};
use super::view::View;
use super::{Builder, V};
use crate::profile::Plain;
use crate::reason::Reason;
use crate::table;

/// Each kind of subject may need an arm for each attribute.
const MOST_KINDS: usize = 2;
const MOST_ATTRIBUTES: usize = 6;

/// What the sub-patterns of a class pattern are matched against.
struct Parts {
    has_subject: bool,
    attributes: Vec<Ref<Str>>,
}

impl Builder<'_> {
    pub(super) fn match_routine(&mut self, routine: Routine, count: u32, inputs: &[V]) {
        let subject = |this: &Self| Argument { value: inputs[0], view: this.view(0, inputs[0]) };
        match (routine, inputs) {
            (Routine::MatchSequence, [_]) => self.match_kind(&subject(self), flags::SEQUENCE),
            (Routine::MatchMapping, [_]) => self.match_kind(&subject(self), flags::MAPPING),
            (Routine::GetLen, [_]) => emitters::length(self, &table::LEN, &[subject(self)]),
            (Routine::MatchClass, &[subject, class, keywords]) => _ = self.match_class(subject, class, count, keywords),
            _ => {}
        }
    }

    /// Any class but an immutable one may yet be registered as a sequence or a mapping.
    fn match_kind(&mut self, subject: &Argument, flag: u64) {
        if subject.view.classes().iter().all(|class| class.has_flag(flags::IMMUTABLE)) {
            emitters::by_class(self, subject, |class| class.has_flag(flag).into());
        }
    }

    fn match_class(&mut self, subject: V, class_value: V, count: u32, keywords: V) -> Option<()> {
        let class = self.known(class_value)?.into_ref::<Type>().ok().filter(|_| self.may_guess(Reason::Range))?;
        self.class_attribute(class.class(), intern!("__instancecheck__"))
            .filter(|_| inherits::<Type>(class.class(), intern!("__instancecheck__")))?;
        let keywords = self.known(keywords)?.into_ref::<Tuple>().ok()?;
        let parts = self.parts_to_match(&class, count as usize, &keywords)?;
        let is_instance = match self.class_of(subject).filter(|known| known.is_subtype(&class)) {
            Some(known) => {
                self.depend_on(Subject::class(&known, None));
                self.ir.bool(true)
            }
            None => self.call(&table::IS_INSTANCE_OF_CLASS, &[subject, class_value]),
        };
        let is_other = self.not(is_instance);
        self.when(is_other, Self::fail_to_match).then_some(())?;
        let found = Vec::from_iter(parts.has_subject.then_some(subject));
        self.match_attributes(subject, &class, &parts.attributes, &found);
        Some(())
    }

    /// `None` if finding out would raise an error or run Python.
    fn parts_to_match(&mut self, class: &Type, count: usize, keywords: &Tuple) -> Option<Parts> {
        let (name, mut positional, mut has_subject) = (intern!("__match_args__"), Tuple::empty().to_ref(), false);
        if count > 0 {
            self.depend_on(Subject::class(class.class(), None));
            let is_plain = matches!(class.class().attribute_access(), AttributeAccess::Class);
            self.class_attribute(class.class(), name).filter(|found| is_plain && found.is_none())?;
            match self.class_attribute(class, name)? {
                Some(declared) => positional = declared.downcast_exact::<Tuple>()?.to_ref(),
                None => has_subject = (class.has_flag(flags::MATCH_SELF) && count == 1).then_some(true)?,
            }
        }
        let names = positional.as_slice().get(..count - usize::from(has_subject))?.iter().chain(keywords.as_slice());
        let attributes = names.map(|name| Some(name.downcast_exact::<Str>()?.intern())).collect::<Option<Vec<_>>>()?;
        let is_new = |at: usize| attributes[..at].iter().all(|earlier| **earlier != *attributes[at]);
        (attributes.len() <= MOST_ATTRIBUTES && (0..attributes.len()).all(is_new))
            .then_some(Parts { has_subject, attributes })
    }

    /// `found` is what the earlier sub-patterns are for. Reading it had no effects, so the routine may still start afresh.
    fn match_attributes(&mut self, subject: V, class: &Type, names: &[Ref<Str>], found: &[V]) {
        let Some((name, later)) = names.split_first() else {
            let parts = self.new_tuple(found);
            return self.finish(Some(parts));
        };
        let View { plain, mut cases } = self.view(0, subject);
        cases.retain(|case| case.class.is_subtype(class));
        let plain = plain & Plain::TOO_MANY_OBJECTS;
        if cases.len() <= MOST_KINDS {
            self.find_attribute(subject, &View { plain, cases }, name, |this, attribute| match attribute {
                Some(attribute) => this.match_attributes(subject, class, later, &[found, &[attribute]].concat()),
                None => this.fail_to_match(),
            });
        }
        if self.block.is_some() {
            let inputs = self.inputs().expect("they have been seen to be there");
            self.run_routine(&inputs);
        }
    }

    fn fail_to_match(&mut self) {
        let none = self.none();
        self.finish(Some(none));
    }
}
