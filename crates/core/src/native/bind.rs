//! Matches a call's arguments to a native function's parameters, with CPython's complaints.

use super::{Args, Keywords, Member, NativeFunction, Owner};
use crate::{Module, PyResult, Raised, Str, Thread, Type, Value, error, intern, raise};

pub struct Signature {
    pub name: &'static str,
    pub parameters: &'static [&'static str],
    /// One bit for each parameter that has no default.
    pub required: u64,
    pub positional_only: usize,
    pub positional: usize,
    pub varargs: bool,
    pub varkeywords: bool,
}

/// An argument that binding has shown to be there.
#[inline(always)]
pub fn required(argument: Option<&Value>) -> &Value {
    argument.expect("binding checks required arguments")
}

/// The ending of an English noun for that many things.
pub fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}

#[cold]
pub(super) fn wrong_count(t: &Thread, name: &str, given: usize, least: usize, most: usize) -> Raised {
    let (bound, expected) = if given < least { ("at least ", least) } else { ("at most ", most) };
    let bound = if least == most { "" } else { bound };
    error!(t, TypeError, "{name} expected {bound}{expected} argument{}, got {given}", plural(expected))
}

impl Signature {
    #[inline(always)]
    pub fn bind<'a, const N: usize>(
        &self,
        t: &Thread,
        this: &Value,
        args: Args<'a>,
    ) -> PyResult<[Option<&'a Value>; N]> {
        let given = args.values().len().min(self.positional);
        if !args.has_keywords() && (self.varargs || given == args.values().len()) && self.required >> given == 0 {
            return Ok(std::array::from_fn(|index| args.values().get(index).filter(|_| index < self.positional)));
        }
        let mut bound = [None; N];
        self.bind_slowly(t, this, args, &mut bound)?;
        Ok(bound)
    }

    pub fn surplus_keywords<'a>(&'static self, args: Args<'a>) -> Keywords<'a> {
        let mut keywords = args.keywords();
        keywords.taken_by = Some(self);
        keywords
    }

    #[inline(always)]
    pub fn parameter(&'static self, index: usize) -> Parameter {
        Parameter { signature: self, index }
    }

    pub(super) fn keyword_index(&self, name: &Str) -> Option<usize> {
        (self.positional_only..self.parameters.len()).find(|&index| name.equals(self.parameters[index]))
    }

    fn least_positional(&self) -> usize {
        (self.required.trailing_ones() as usize).min(self.positional)
    }

    #[inline(never)]
    fn bind_slowly<'a>(
        &self,
        t: &Thread,
        this: &Value,
        args: Args<'a>,
        bound: &mut [Option<&'a Value>],
    ) -> PyResult<()> {
        if self.positional_only == self.parameters.len() && !self.varkeywords {
            return Err(self.reject_positional_call(t, this, args));
        }
        let (name, positional) = (self.name, args.positional());
        self.check_counts(t, positional.len(), args.values().len())?;
        bound[..self.positional].iter_mut().zip(positional).for_each(|(slot, value)| *slot = Some(value));
        let (mut unknown, mut repeated) = (None, None);
        for (keyword, value) in args.keywords() {
            match self.keyword_index(keyword) {
                Some(index) if bound[index].is_none() => bound[index] = Some(value),
                Some(index) => repeated = repeated.or(Some(index)),
                None if self.varkeywords => {}
                None => unknown = unknown.or(Some(keyword)),
            }
        }
        if let Some(index) = (0..bound.len()).find(|&index| self.required >> index & 1 != 0 && bound[index].is_none()) {
            raise!(t, TypeError, "{name}() missing required argument '{}' (pos {})", self.parameters[index], index + 1);
        }
        if let Some(index) = repeated {
            let keyword = self.parameters[index];
            raise!(t, TypeError, "argument for {name}() given by name ('{keyword}') and position ({})", index + 1);
        }
        match unknown {
            Some(keyword) => {
                Err(unexpected_keyword(t, name, keyword, self.parameters[self.positional_only..].iter().copied()))
            }
            None => Ok(()),
        }
    }

    fn check_counts(&self, t: &Thread, positional: usize, total: usize) -> PyResult<()> {
        let (name, most, least) = (self.name, self.parameters.len(), self.least_positional());
        if total > most && !self.varargs && !self.varkeywords {
            let kind = if positional == 0 { "keyword " } else { "" };
            raise!(t, TypeError, "{name}() takes at most {most} {kind}argument{} ({total} given)", plural(most));
        }
        let (bound, expected) = match least.min(self.positional_only) {
            _ if positional > self.positional && !self.varargs => match self.positional {
                0 => raise!(t, TypeError, "{name}() takes no positional arguments"),
                most => (if least < most { "at most" } else { "exactly" }, most),
            },
            needed if positional < needed => {
                (if needed < self.positional || self.varargs { "at least" } else { "exactly" }, needed)
            }
            _ => return Ok(()),
        };
        raise!(
            t,
            TypeError,
            "{name}() takes {bound} {expected} positional argument{} ({positional} given)",
            plural(expected)
        )
    }

    /// The error of a function without keyword parameters, whose arguments did not fit.
    #[cold]
    fn reject_positional_call(&self, t: &Thread, this: &Value, args: Args) -> Raised {
        let (given, least, qualified) = (args.values().len(), self.least_positional(), self.qualified_name(this));
        let most = if self.varargs { usize::MAX } else { self.positional };
        match (qualified, least, most) {
            (name, ..) if args.has_keywords() => {
                error!(t, TypeError, "{}() takes no keyword arguments", name.as_deref().unwrap_or(self.name))
            }
            (Some(name), 0, 0) => error!(t, TypeError, "{name}() takes no arguments ({given} given)"),
            (Some(name), 1, 1) => error!(t, TypeError, "{name}() takes exactly one argument ({given} given)"),
            _ => wrong_count(t, self.name, given, least, most),
        }
    }

    /// The name with its module or class, unless the signature is a constructor's.
    fn qualified_name(&self, this: &Value) -> Option<String> {
        if let Some(module) = this.downcast::<Module>() {
            let module = module.dict().get_str(intern!("__name__"));
            return Some(match module.as_ref().and_then(Value::downcast::<Str>) {
                Some(module) if !module.equals("builtins") => format!("{module}.{}", self.name),
                _ => self.name.to_owned(),
            });
        }
        let declares = |member: &Member| match member {
            Member::Method(NativeFunction { name, .. }) | Member::ClassMethod(NativeFunction { name, .. }) => {
                *name == self.name
            }
            _ => false,
        };
        let classes = this.downcast::<Type>().into_iter().chain([this.class()]);
        let mut bases = classes.flat_map(|class| std::iter::successors(Some(class), |class| class.base()));
        let owner = bases.find(|class| Owner::of_type(class).members().any(declares))?;
        Some(format!("{}.{}", owner.short_name(), self.name))
    }
}

/// The error for a keyword that names no parameter, with the nearest one that does.
#[cold]
pub fn unexpected_keyword<'a>(
    t: &Thread,
    function: &str,
    keyword: &Str,
    known: impl Iterator<Item = &'a str>,
) -> Raised {
    match crate::suggestion::closest(&keyword.to_string(), known) {
        Some(near) => {
            error!(t, TypeError, "{function}() got an unexpected keyword argument '{keyword}'. Did you mean '{near}'?")
        }
        None => error!(t, TypeError, "{function}() got an unexpected keyword argument '{keyword}'"),
    }
}

/// Displays as messages name an argument: `f() argument 'x'`, `f() argument 2` or `f() argument`.
#[derive(Clone, Copy)]
pub struct Parameter {
    signature: &'static Signature,
    index: usize,
}

impl Parameter {
    pub fn function(self) -> &'static str {
        self.signature.name
    }

    pub fn name(self) -> &'static str {
        self.signature.parameters[self.index]
    }

    #[cold]
    pub fn wrong_type(self, t: &Thread, expected: &str, given: &Value) -> Raised {
        error!(
            t,
            TypeError,
            "{self} must be {expected}, not {}",
            if given.is_none() { "None" } else { given.type_name() }
        )
    }
}

impl std::fmt::Display for Parameter {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}() argument", self.function())?;
        match self.signature {
            signature if self.index >= signature.positional_only => write!(out, " '{}'", self.name()),
            Signature { parameters: [_], required: 1, .. } => Ok(()),
            _ => write!(out, " {}", self.index + 1),
        }
    }
}
