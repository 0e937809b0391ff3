//! Matching named arguments to a function's parameters.

use super::units::Parser;
use super::{Label, plural};
use crate::dict::lend_value;
use crate::parameters::{SUCCESS, Success};
use crate::prelude::*;
use std::borrow::Cow;
use taipan_core::suggestion::closest;

/// A parameter's name, which is empty if it can only be given by position.
type Name<'a> = Array<'a, u8>;

fn text_of(name: Name<'_>) -> Cow<'_, str> {
    name.as_c_str().unwrap_or_default().to_string_lossy()
}

/// The named arguments of a call.
#[derive(Clone, Copy)]
enum Named<'a> {
    Dict(&'a Dict),
    Vector(&'a [Value], &'a [Value]),
}

impl<'a> Named<'a> {
    fn of(dict: Option<&'a Dict>) -> Self {
        dict.map_or(Self::Vector(&[], &[]), Self::Dict)
    }

    /// The positional arguments of a vectorcall, and the others.
    fn split(all: Array<'a, Value>, count: isize, names: Option<&'a Tuple>) -> (&'a [Value], Self) {
        let names = names.map_or(&[][..], Tuple::as_slice);
        let (positional, values) = all.first(count + names.len() as isize).split_at(count as usize);
        (positional, Self::Vector(names, values))
    }

    fn len(self) -> usize {
        match self {
            Self::Dict(dict) => dict.len(),
            Self::Vector(names, _) => names.len(),
        }
    }

    fn keys(self) -> Vec<Value> {
        match self {
            Self::Dict(dict) => dict.entries().map(|(key, _)| key).collect(),
            Self::Vector(names, _) => names.to_vec(),
        }
    }

    fn get(self, t: &Thread, name: Name) -> PyResult<Option<Borrowed<'a>>> {
        let name = name.as_c_str().unwrap_or_default().to_bytes();
        let is_it = |key: &Value| {
            key.downcast::<Str>().is_some_and(|key| match key.as_ascii() {
                Some(ascii) => ascii.as_bytes() == name,
                None => str::from_utf8(name).is_ok_and(|name| key.equals(name)),
            })
        };
        let dict = match self {
            Self::Vector(names, values) => return Ok(names.iter().position(is_it).map(|at| values[at].borrowed())),
            Self::Dict(dict) => dict,
        };
        // Comparing a few keys is quicker than making a string and hashing it.
        let position = if dict.len() <= 8 && dict.has_only_string_keys() && name.is_ascii() {
            std::iter::successors(dict.next_position(0), |at| dict.next_position(at + 1))
                .find(|&at| dict.key_at(at).is_some_and(|key| is_it(&key)))
        } else {
            let key = Str::new(taipan_capi::utf8(name)?);
            dict.find(t, &key.as_value(), key.hash())?
        };
        // SAFETY: the dict keeps the value alive, and C keeps the dict.
        Ok(position.map(|at| unsafe { lend_value(dict, at).as_ptr().as_ref() }.as_value()))
    }
}

/// One call, and the parameters that it is to fill.
struct Call<'a> {
    t: &'a Thread,
    label: Label<'a>,
    names: &'a [Name<'a>],
    positional_only: usize,
    positional: &'a [Value],
    named: Named<'a>,
}

impl<'a> Call<'a> {
    #[inline]
    fn new(
        t: &'a Thread,
        label: Label<'a>,
        names: Array<'a, Name<'a>>,
        (positional, named): (&'a [Value], Named<'a>),
    ) -> PyResult<Self> {
        let names = names.until(usize::MAX, |name| name.is_null());
        let is_empty = |name: &&Name| name.first(1) == [0];
        let positional_only = names.iter().take_while(is_empty).count();
        if names[positional_only..].iter().any(|name| is_empty(&name)) {
            raise!(t, SystemError, "Empty keyword parameter name");
        }
        Ok(Self { t, label, names, positional_only, positional, named })
    }

    #[inline]
    fn check_total(&self) -> PyResult<()> {
        let (most, given) = (self.names.len(), self.positional.len() + self.named.len());
        if given > most {
            let (callee, kind) =
                (self.label.callee("function"), if self.positional.is_empty() { "keyword " } else { "" });
            raise!(self.t, TypeError, "{callee} takes at most {most} {kind}argument{} ({given} given)", plural(most));
        }
        Ok(())
    }

    /// Too few or too many were given by position. `is_exact` if no other count would do.
    #[cold]
    fn wrong_count(&self, count: usize, is_exact: bool) -> Raised {
        let (t, callee, given) = (self.t, self.label.callee("function"), self.positional.len());
        if count == 0 {
            return error!(t, TypeError, "{callee} takes no positional arguments");
        }
        let bound = match is_exact {
            true => "exactly",
            false if given < count => "at least",
            false => "at most",
        };
        error!(t, TypeError, "{callee} takes {bound} {count} positional argument{} ({given} given)", plural(count))
    }

    #[cold]
    fn missing(&self, index: usize) -> Raised {
        let (callee, name) = (self.label.callee("function"), text_of(self.names[index]));
        error!(self.t, TypeError, "{callee} missing required argument '{name}' (pos {})", index + 1)
    }

    /// The argument for a parameter. `unused` counts the named ones that have not been asked for.
    #[inline]
    fn argument(&self, index: usize, unused: &mut usize) -> PyResult<Option<Borrowed<'a>>> {
        match self.positional.get(index) {
            None if *unused > 0 && index >= self.positional_only => {
                Ok(self.named.get(self.t, self.names[index])?.inspect(|_| *unused -= 1))
            }
            given => Ok(given.map(Value::borrowed)),
        }
    }

    /// Says why a named argument was left over, when the first `filled` parameters were given by position.
    #[cold]
    fn surplus(&self, filled: usize) -> PyResult<std::convert::Infallible> {
        let t = self.t;
        for (index, &name) in self.names.iter().enumerate().take(filled).skip(self.positional_only) {
            if self.named.get(t, name)?.is_some() {
                let (callee, name) = (self.label.callee("function"), text_of(name));
                raise!(t, TypeError, "argument for {callee} given by name ('{name}') and position ({})", index + 1);
            }
        }
        let callee = self.label.callee("this function");
        let known: Vec<_> = self.names[self.positional_only..].iter().copied().map(text_of).collect();
        for key in self.named.keys() {
            let Some(key) = key.downcast::<Str>() else { raise!(t, TypeError, "keywords must be strings") };
            if !known.iter().any(|name| key.equals(name)) {
                let near = closest(&key.to_string(), known.iter().map(|name| &**name));
                let hint = near.map(|near| format!(". Did you mean '{near}'?")).unwrap_or_default();
                raise!(t, TypeError, "{callee} got an unexpected keyword argument '{key}'{hint}");
            }
        }
        raise!(t, TypeError, "invalid keyword argument for {callee}")
    }

    fn parse(&self, units: &[u8], places: &VaList) -> PyResult<Success> {
        self.check_total()?;
        let (t, mut parser) = (self.t, Parser::new(self.t, units, self.label, places));
        let (mut required, mut most_positional, mut unused) = (None, None, self.named.len());
        // An argument that has no name is missing. The message needs the counts that the rest of the format gives.
        let mut is_short = false;
        for index in 0..self.names.len() {
            if parser.eat(b'|') {
                if required.replace(index).is_some() {
                    raise!(t, SystemError, "Invalid format string (| specified twice)");
                } else if most_positional.is_some() {
                    raise!(t, SystemError, "Invalid format string ($ before |)");
                }
            }
            if parser.eat(b'$') {
                if most_positional.replace(index).is_some() {
                    raise!(t, SystemError, "Invalid format string ($ specified twice)");
                } else if index < self.positional_only {
                    raise!(t, SystemError, "Empty parameter name after $");
                } else if is_short {
                    break;
                } else if index < self.positional.len() {
                    return Err(self.wrong_count(index, required.is_none()));
                }
            }
            if parser.units.is_empty() {
                raise!(
                    t,
                    SystemError,
                    "More keyword list entries ({}) than format specifiers ({index})",
                    self.names.len()
                );
            }
            match if is_short { None } else { self.argument(index, &mut unused)? } {
                Some(argument) => {
                    parser.argument(&argument, Some(index))?;
                    continue;
                }
                None if is_short => {}
                None if required.is_none() && index < self.positional_only => is_short = true,
                None if required.is_none() => return Err(self.missing(index)),
                None if unused == 0 => return Ok(parser.finish()),
                None => {}
            }
            parser.skip()?;
        }
        if is_short {
            let least = required.unwrap_or(usize::MAX).min(self.positional_only);
            return Err(self.wrong_count(least, least == most_positional.unwrap_or(self.names.len())));
        }
        if parser.units.first().is_some_and(|next| !b"|$".contains(next)) {
            let rest = String::from_utf8_lossy(parser.units);
            raise!(t, SystemError, "more argument specifiers than keyword list entries (remaining format:'{rest}')");
        }
        if unused > 0 {
            self.surplus(self.positional.len())?;
        }
        Ok(parser.finish())
    }
}

fn parse<'a>(
    t: &'a Thread,
    format: &'a CStr,
    names: Array<'a, Name<'a>>,
    arguments: (&'a [Value], Named<'a>),
    places: &VaList,
) -> PyResult<Success> {
    let (units, label) = Label::split(format.to_bytes());
    Call::new(t, label, names, arguments)?.parse(units, places)
}

#[export(_PyArg_VaParseTupleAndKeywords_SizeT)]
fn PyArg_VaParseTupleAndKeywords(
    t: &Thread,
    positional: &Tuple,
    named: Option<&Dict>,
    format: &CStr,
    names: Array<Name>,
    places: &mut VaList,
) -> PyResult<Success> {
    parse(t, format, names, (positional.as_slice(), Named::of(named)), places)
}

/// The start of `_PyArg_Parser`, which is all that C fills in.
#[repr(C)]
struct Declaration {
    format: Array<'static, u8>,
    names: Array<'static, Name<'static>>,
    function: Array<'static, u8>,
}

#[export]
fn taipan_parse_tuple_as_declared(
    t: &Thread,
    positional: &Tuple,
    named: Option<&Dict>,
    declared: &'static Declaration,
    places: &mut VaList,
) -> PyResult<Success> {
    let format = declared.format.as_c_str().ok_or_else(bad_internal_call)?;
    PyArg_VaParseTupleAndKeywords(t, positional, named, format, declared.names, places)
}

#[export]
fn taipan_parse_stack_as_declared(
    t: &Thread,
    arguments: Array<Value>,
    count: isize,
    names: Option<&Tuple>,
    declared: &'static Declaration,
    places: &mut VaList,
) -> PyResult<Success> {
    let format = declared.format.as_c_str().ok_or_else(bad_internal_call)?;
    parse(t, format, declared.names, Named::split(arguments, count, names), places)
}

/// Puts the arguments in the order of the parameters, with null for those that are left out.
#[export]
fn _PyArg_UnpackKeywords(
    t: &Thread,
    arguments: Array<Value>,
    count: isize,
    dict: Option<&Dict>,
    names: Option<&Tuple>,
    declared: &'static Declaration,
    least_positional: c_uint,
    most_positional: c_uint,
    required_named: c_uint,
    takes_surplus: c_int,
    mut out: Room<u64>,
) -> PyResult<*mut u64> {
    let [least, most, required_named] = [least_positional, most_positional, required_named].map(|it| it as usize);
    let label = declared.function.as_c_str().map_or(Label::None, |name| Label::Function(name.to_bytes()));
    let (positional, named) = Named::split(arguments, count, names);
    let positional = if takes_surplus != 0 { &positional[..most.min(positional.len())] } else { positional };
    let call = Call::new(t, label, declared.names, (positional, dict.map_or(named, Named::Dict)))?;
    if takes_surplus == 0 {
        call.check_total()?;
    }
    let unnamed = least.min(call.positional_only);
    if positional.len() > most {
        return Err(call.wrong_count(most, least == most));
    } else if positional.len() < unnamed {
        return Err(call.wrong_count(unnamed, takes_surplus == 0 && unnamed == most));
    }
    let mut unused = call.named.len();
    for (index, place) in out.first(call.names.len() as isize).iter_mut().enumerate() {
        *place = match call.argument(index, &mut unused)? {
            Some(argument) => argument.word(),
            None if index < least || (most..most + required_named).contains(&index) => return Err(call.missing(index)),
            None => 0,
        };
    }
    if unused > 0 {
        call.surplus(positional.len())?;
    }
    Ok(out.as_ptr())
}

#[export]
fn PyArg_ValidateKeywordArguments(t: &Thread, named: &Dict) -> PyResult<Success> {
    if !named.entries().all(|(key, _)| key.is_instance::<Str>()) {
        raise!(t, TypeError, "keywords must be strings");
    }
    Ok(SUCCESS)
}

#[export]
fn _PyArg_NoKeywords(t: &Thread, function: &str, named: Option<&Dict>) -> PyResult<Success> {
    if named.is_some_and(|named| !named.is_empty()) {
        raise!(t, TypeError, "{function}() takes no keyword arguments");
    }
    Ok(SUCCESS)
}

#[export]
fn _PyArg_NoPositional(t: &Thread, function: &str, positional: Option<&Tuple>) -> PyResult<Success> {
    if positional.is_some_and(|positional| !positional.is_empty()) {
        raise!(t, TypeError, "{function}() takes no positional arguments");
    }
    Ok(SUCCESS)
}
