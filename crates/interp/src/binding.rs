//! Matches a call's arguments to a Python function's parameters.

use taipan_bytecode::CodeFlags;
use taipan_core::frame::{Frame, Register};
use taipan_core::native::{plural, unexpected_keyword};
use taipan_core::prelude::*;

#[derive(Clone, Copy)]
struct Binding<'a> {
    t: &'a Thread,
    frame: &'a Frame,
    /// The positional parameters and then the keyword-only ones.
    parameters: &'a [Register],
    positional_count: usize,
}

/// Stores into a register that is known to be empty.
#[inline(always)]
fn fill(register: &Register, value: Value) {
    std::mem::forget(register.replace(Some(value)));
}

#[inline(always)]
fn text_of(keyword: &Value) -> &Str {
    keyword.downcast().expect("keyword names are strings")
}

/// Fills the rest of the parameters of a new frame, which has as many of the `given` positional arguments as it names.
///
/// `argument` gives any other by its index, and is asked at most once for each. The last ones have `keywords`.
#[inline(always)]
pub fn bind(
    t: &Thread,
    frame: &Frame,
    given: usize,
    keywords: &[Value],
    mut argument: impl FnMut(usize) -> Value,
) -> PyResult<()> {
    let (code, registers) = (&*frame.code, frame.registers());
    let positional_count = code.arg_count as usize;
    let (parameters, mut rest) = registers.split_at(positional_count + code.kwonly_arg_count as usize);
    let takes_surplus = code.flags.contains(CodeFlags::VARARGS);
    if takes_surplus && let Some(register) = rest.split_off_first() {
        let surplus = Tuple::from_fn(given.saturating_sub(positional_count), |at| argument(positional_count + at));
        fill(register, surplus.into());
    }
    let mut surplus = None;
    if code.flags.contains(CodeFlags::VARKEYWORDS)
        && let Some(register) = rest.first()
    {
        let dict = Dict::with_capacity(keywords.len().saturating_sub(parameters.len() - given.min(positional_count)));
        fill(register, surplus.insert(dict).to_value());
    }
    let binding = Binding { t, frame, parameters, positional_count };
    for (index, keyword) in (given..).zip(keywords) {
        match (binding.find_parameter(keyword)?.map(|index| &parameters[index]), &surplus) {
            (Some(parameter), _) if !parameter.is_set() => fill(parameter, argument(index)),
            (Some(_), _) => return Err(binding.repeated(text_of(keyword))),
            (None, Some(surplus)) => add_surplus(t, surplus, keyword, argument(index))?,
            (None, None) => return Err(binding.unknown_keyword(text_of(keyword), keywords)),
        }
    }
    if given > positional_count && !takes_surplus {
        return Err(binding.too_many_positional(given));
    }
    if given < positional_count {
        binding.fill_defaults(given)?;
    }
    if code.kwonly_arg_count > 0 { binding.fill_keyword_defaults() } else { Ok(()) }
}

#[inline(never)]
fn add_surplus(t: &Thread, surplus: &Dict, keyword: &Value, value: Value) -> PyResult<()> {
    surplus.set(t, keyword.clone(), value)
}

impl Binding<'_> {
    fn function_name(&self) -> Ref<Str> {
        self.frame.function.qualname.get()
    }

    #[inline(always)]
    fn names(&self) -> &[Value] {
        &self.frame.code.local_names().as_slice()[..self.parameters.len()]
    }

    #[inline(always)]
    fn find_parameter(&self, keyword: &Value) -> PyResult<Option<usize>> {
        let (names, mut index) = (self.names(), self.frame.code.posonly_arg_count as usize);
        while let Some(name) = names.get(index) {
            if name.is(keyword) {
                return Ok(Some(index));
            }
            index += 1;
        }
        if text_of(keyword).is_interned() { Ok(None) } else { self.find_equal_parameter(keyword) }
    }

    #[cold]
    fn find_equal_parameter(&self, keyword: &Value) -> PyResult<Option<usize>> {
        for (index, name) in self.names().iter().enumerate().skip(self.frame.code.posonly_arg_count as usize) {
            if ops::same_or_equal(self.t, keyword, name)? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    #[inline(always)]
    fn fill_defaults(&self, given: usize) -> PyResult<()> {
        let defaults = self.frame.function.defaults();
        let mut defaults = defaults.as_deref().map_or(&[][..], Tuple::as_slice);
        for parameter in self.parameters[given..self.positional_count].iter().rev() {
            match defaults.split_off_last() {
                _ if parameter.is_set() => {}
                Some(default) => fill(parameter, default.clone()),
                None => return Err(self.missing(given..self.positional_count, "positional")),
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn fill_keyword_defaults(&self) -> PyResult<()> {
        let (defaults, mut is_complete) = (self.frame.function.keyword_defaults(), true);
        let keyword_only = self.parameters.iter().zip(self.names()).skip(self.positional_count);
        for (position, (parameter, name)) in keyword_only.enumerate() {
            match &defaults {
                _ if parameter.is_set() => {}
                // Usually all have defaults, which are then in the same order.
                Some(defaults) if let Some(default) = defaults.value_if_at(position, name) => fill(parameter, default),
                Some(defaults) if let Some(default) = defaults.get(self.t, name)? => fill(parameter, default),
                _ => is_complete = false,
            }
        }
        if is_complete {
            Ok(())
        } else {
            Err(self.missing(self.positional_count..self.parameters.len(), "keyword-only"))
        }
    }

    #[cold]
    fn repeated(&self, keyword: &Str) -> Raised {
        error!(self.t, TypeError, "{}() got multiple values for argument '{keyword}'", self.function_name())
    }

    #[cold]
    fn missing(&self, range: std::ops::Range<usize>, kind: &str) -> Raised {
        let names: Vec<_> = range
            .filter(|&index| !self.parameters[index].is_set())
            .map(|index| format!("'{}'", self.frame.code.local_name(index)))
            .collect();
        let list = match names.as_slice() {
            [others @ .., last] if others.len() > 1 => format!("{}, and {last}", others.join(", ")),
            few => few.join(" and "),
        };
        let (function, count) = (self.function_name(), names.len());
        error!(self.t, TypeError, "{function}() missing {count} required {kind} argument{}: {list}", plural(count))
    }

    #[cold]
    fn unknown_keyword(&self, keyword: &Str, keywords: &[Value]) -> Raised {
        let names: Vec<_> =
            (0..self.parameters.len()).map(|index| self.frame.code.local_name(index).to_string()).collect();
        let (positional_only, others) = names.split_at(self.frame.code.posonly_arg_count as usize);
        let is_used = |name: &&str| keywords.iter().any(|keyword| text_of(keyword).equals(name));
        let misused: Vec<_> = positional_only.iter().map(String::as_str).filter(is_used).collect();
        let function = self.function_name().to_string();
        if misused.is_empty() {
            return unexpected_keyword(self.t, &function, keyword, others.iter().map(String::as_str));
        }
        let misused = misused.join(", ");
        error!(
            self.t,
            TypeError, "{function}() got some positional-only arguments passed as keyword arguments: '{misused}'"
        )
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
            named => format!(
                "{given} positional argument{} (and {named} keyword-only argument{}) were",
                plural(given),
                plural(named)
            ),
        };
        error!(self.t, TypeError, "{}() takes {takes} but {got} given", self.function_name())
    }
}
