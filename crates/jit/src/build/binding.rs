//! Matching a call's arguments to a Python function's parameters, at compile time.

use taipan_bytecode::CodeFlags;
use taipan_core::prelude::*;
use taipan_core::watch::Subject;
use taipan_ir::{Access, Cond, Field, IntOp, Operands, Regions};
use taipan_layout::function;

use super::calls::{Arguments, Target};
use super::subscripts::Sequence;
use super::{Builder, V};
use crate::reason::Reason;

const DEFAULTS: Access = Access::new(Field::Optional, function::DEFAULTS as i32, Regions::OTHER);

/// Where a parameter's value comes from.
enum Source {
    Argument(V),
    Default(Value),
    /// A default of a function that is no constant, this far from the end of them.
    LateDefault(usize),
    /// `*args`.
    Rest(Operands),
    /// `**kwargs`, as names and values in turn.
    Keywords(Operands),
}

impl Builder<'_> {
    /// A value for each parameter, if the call is a correct one.
    pub(super) fn bind(&mut self, target: &Target, arguments: &Arguments) -> Option<Operands> {
        let sources = self.match_parameters(target, arguments)?;
        let values = sources.into_iter().map(|source| {
            Some(match source {
                Source::Argument(value) => value,
                Source::Default(value) => self.constant(&value),
                Source::LateDefault(distance) => self.load_default(target.function, distance),
                Source::Rest(items) => self.new_tuple(&items),
                Source::Keywords(items) => return self.new_keywords(&items),
            })
        });
        values.collect()
    }

    fn load_default(&mut self, function: V, distance: usize) -> V {
        let defaults = self.load(DEFAULTS, &[function]);
        self.guard_that(Cond::Ne, defaults, 0, Reason::Missing);
        let (count, storage) =
            (self.sequence_length(defaults, Sequence::Tuple), self.storage(defaults, Sequence::Tuple));
        let index = self.int_op_with(IntOp::Sub, count, distance as i64);
        self.guard_that(Cond::Ge, index, 0, Reason::Missing);
        self.item(Sequence::Tuple, storage, index)
    }

    fn match_parameters(&mut self, target: &Target, arguments: &Arguments) -> Option<Vec<Source>> {
        let code = target.tier.code();
        let (positional_count, named_count) =
            (code.arg_count as usize, (code.arg_count + code.kwonly_arg_count) as usize);
        let names = arguments.names.as_ref().map_or(&[][..], |names| names.as_slice());
        let (positional, by_name) = arguments.values.split_at(arguments.values.len() - names.len());
        let (bound, rest) = positional.split_at(positional.len().min(positional_count));
        let mut given: Vec<Option<V>> = bound.iter().copied().map(Some).collect();
        given.resize(named_count, None);
        let mut keywords = Operands::new();
        for (name, &value) in names.iter().zip(by_name) {
            match (code.posonly_arg_count as usize..named_count)
                .find(|&index| name.downcast() == Some(code.local_name(index)))
            {
                Some(index) => given[index].replace(value).is_none().then_some(())?,
                None => keywords.extend([self.constant(name), value]),
            }
        }
        let default = |this: &mut Self, index: usize| {
            let function = target.known.as_ref()?;
            if index < positional_count {
                let defaults = function.defaults()?;
                return defaults.as_slice().get((index + defaults.len()).checked_sub(positional_count)?).cloned();
            }
            let defaults = function.keyword_defaults().filter(|defaults| defaults.has_only_string_keys())?;
            let subject = Some(Subject::dict(&defaults, Some(code.local_name(index))))
                .filter(|subject| subject.changes() == 0)?;
            this.depend_on(subject);
            defaults.get_str(code.local_name(index))
        };
        let sources = given.into_iter().enumerate().map(|(index, value)| match value {
            Some(value) => Some(Source::Argument(value)),
            None if target.known.is_none() && index < positional_count && self.may_guess(Reason::Missing) => {
                Some(Source::LateDefault(positional_count - index))
            }
            None => default(self, index).map(Source::Default),
        });
        let mut sources = sources.collect::<Option<Vec<_>>>()?;
        match code.flags.contains(CodeFlags::VARARGS) {
            true => sources.push(Source::Rest(rest.into())),
            false => rest.is_empty().then_some(())?,
        }
        match code.flags.contains(CodeFlags::VARKEYWORDS) {
            true => sources.push(Source::Keywords(keywords)),
            false => keywords.is_empty().then_some(())?,
        }
        Some(sources)
    }
}
