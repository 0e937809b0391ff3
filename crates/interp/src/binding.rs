//! Matches a call's arguments to a Python function's parameters.

use taipan_bytecode::CodeFlags;
use taipan_core::frame::{Frame, Register};
use taipan_core::native::unexpected_keyword;
use taipan_core::prelude::*;

struct Binding<'a> {
    t: &'a Thread,
    frame: &'a Frame,
    /// The positional parameters and then the keyword-only ones.
    parameters: &'a [Register],
    positional_count: usize,
}

/// Fills the parameters of a new frame from `first`, if there is one, and `args`.
pub fn bind(t: &Thread, frame: &Frame, first: Option<&Value>, args: Args) -> PyResult<()> {
    let code = &frame.code;
    let positional_count = code.arg_count as usize;
    let (parameters, rest) = frame.registers().split_at(positional_count + code.kwonly_arg_count as usize);
    let (binding, mut rest) = (Binding { t, frame, parameters, positional_count }, rest.iter());
    let given = usize::from(first.is_some()) + args.positional().len();
    let argument = |index: usize| match first {
        Some(first) if index == 0 => first.clone(),
        _ => args.values()[index - usize::from(first.is_some())].clone(),
    };
    let bound = given.min(positional_count);
    parameters[..bound].iter().enumerate().for_each(|(index, parameter)| parameter.set(Some(argument(index))));
    let mut fill_next = |value: Value| rest.next().inspect(|register| register.set(Some(value)));
    if code.flags.contains(CodeFlags::VARARGS) {
        fill_next(Tuple::from_fn(given - bound, |index| argument(bound + index)).into());
    }
    let surplus = code.flags.contains(CodeFlags::VARKEYWORDS).then(Dict::new);
    surplus.as_ref().inspect(|surplus| _ = fill_next(surplus.to_value()));
    if args.has_keywords() {
        binding.bind_keywords(args, surplus.as_deref())?;
    }
    if given > positional_count && !code.flags.contains(CodeFlags::VARARGS) {
        return Err(binding.too_many_positional(given));
    }
    if given < positional_count {
        binding.fill_defaults(given)?;
    }
    if code.kwonly_arg_count > 0 { binding.fill_keyword_defaults() } else { Ok(()) }
}

fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}

impl Binding<'_> {
    fn function_name(&self) -> Ref<Str> {
        self.frame.function.qualname.get()
    }

    fn names(&self) -> &[Value] {
        &self.frame.code.local_names.as_slice()[..self.parameters.len()]
    }

    fn find_parameter(&self, keyword: &Str) -> PyResult<Option<usize>> {
        let candidates = || self.names().iter().enumerate().skip(self.frame.code.posonly_arg_count as usize);
        let identical = candidates().find(|(_, name)| name.is(&keyword.as_value()));
        if identical.is_some() || keyword.is_interned() {
            return Ok(identical.map(|(index, _)| index));
        }
        for (index, name) in candidates() {
            if ops::same_or_equal(self.t, &keyword.as_value(), name)? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    fn bind_keywords(&self, args: Args, surplus: Option<&Dict>) -> PyResult<()> {
        for (keyword, value) in args.keywords() {
            match (self.find_parameter(keyword)?, surplus) {
                (Some(index), _) if self.parameters[index].is_set() => {
                    raise!(self.t, TypeError, "{}() got multiple values for argument '{keyword}'", self.function_name())
                }
                (Some(index), _) => self.parameters[index].set(Some(value.clone())),
                (None, Some(surplus)) => surplus.set(self.t, keyword.to_value(), value.clone())?,
                (None, None) => return Err(self.unknown_keyword(keyword, args)),
            }
        }
        Ok(())
    }

    fn fill_defaults(&self, given: usize) -> PyResult<()> {
        let defaults = self.frame.function.defaults();
        let defaults = defaults.as_ref().map_or(&[][..], |defaults| defaults.as_slice());
        let unfilled = self.parameters[given..self.positional_count].iter().rev();
        unfilled.zip(defaults.iter().rev()).filter(|(it, _)| !it.is_set()).for_each(|(it, default)| it.set(Some(default.clone())));
        self.require(given..self.positional_count.saturating_sub(defaults.len()), "positional")
    }

    fn fill_keyword_defaults(&self) -> PyResult<()> {
        let keyword_only = self.positional_count..self.parameters.len();
        if let Some(defaults) = self.frame.function.keyword_defaults() {
            for index in keyword_only.clone().filter(|&index| !self.parameters[index].is_set()) {
                self.parameters[index].set(defaults.get(self.t, &self.names()[index])?);
            }
        }
        self.require(keyword_only, "keyword-only")
    }

    #[inline]
    fn require(&self, range: std::ops::Range<usize>, kind: &str) -> PyResult<()> {
        let mut missing = range.filter(|&index| !self.parameters[index].is_set()).peekable();
        if missing.peek().is_none() { Ok(()) } else { Err(self.missing(missing.collect(), kind)) }
    }

    #[cold]
    fn missing(&self, indices: Vec<usize>, kind: &str) -> Raised {
        let names: Vec<_> = indices.into_iter().map(|index| format!("'{}'", self.frame.code.local_name(index))).collect();
        let list = match names.as_slice() {
            [others @ .., last] if others.len() > 1 => format!("{}, and {last}", others.join(", ")),
            few => few.join(" and "),
        };
        let (function, count) = (self.function_name(), names.len());
        error!(self.t, TypeError, "{function}() missing {count} required {kind} argument{}: {list}", plural(count))
    }

    #[cold]
    fn unknown_keyword(&self, keyword: &Str, args: Args) -> Raised {
        let names: Vec<_> = (0..self.parameters.len()).map(|index| self.frame.code.local_name(index).to_string()).collect();
        let (positional_only, others) = names.split_at(self.frame.code.posonly_arg_count as usize);
        let misused: Vec<_> = positional_only.iter().map(String::as_str).filter(|name| args.keywords().get(name).is_some()).collect();
        let function = self.function_name().to_string();
        if misused.is_empty() {
            return unexpected_keyword(self.t, &function, keyword, others.iter().map(String::as_str));
        }
        let misused = misused.join(", ");
        error!(self.t, TypeError, "{function}() got some positional-only arguments passed as keyword arguments: '{misused}'")
    }

    #[cold]
    fn too_many_positional(&self, given: usize) -> Raised {
        let most = self.positional_count;
        let takes = match self.frame.function.defaults().map_or(0, |defaults| defaults.len()) {
            0 => format!("{most} positional argument{}", plural(most)),
            defaults => format!("from {} to {most} positional arguments", most as isize - defaults as isize),
        };
        let got = match self.parameters[most..].iter().filter(|parameter| parameter.is_set()).count() {
            0 => format!("{given} {}", if given == 1 { "was" } else { "were" }),
            named => format!("{given} positional argument{} (and {named} keyword-only argument{}) were", plural(given), plural(named)),
        };
        error!(self.t, TypeError, "{}() takes {takes} but {got} given", self.function_name())
    }
}
