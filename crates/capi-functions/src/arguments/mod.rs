//! `PyArg_Parse*`: turning a call's arguments into C's variables, as a format says.
//!
//! [`units`] converts one argument. This file matches positional arguments to units, and [`keywords`] named ones.

mod keywords;
mod units;

use crate::parameters::{SUCCESS, Success};
use crate::prelude::*;
use std::fmt::{self, Display};
use taipan_core::native::plural;
use units::Parser;
pub use units::WANTS_CLEANUP;

/// What follows a format's units, for error messages.
#[derive(Clone, Copy)]
enum Label<'a> {
    None,
    /// After a colon.
    Function(&'a [u8]),
    /// After a semicolon.
    Message(&'a [u8]),
}

impl<'a> Label<'a> {
    /// The units and the label.
    #[inline]
    fn split(format: &'a [u8]) -> (&'a [u8], Self) {
        match format.split_at(format.iter().position(|byte| matches!(byte, b':' | b';')).unwrap_or(format.len())) {
            (units, [b':', name @ ..]) => (units, Self::Function(name)),
            (units, [_, message @ ..]) => (units, Self::Message(message)),
            (units, []) => (units, Self::None),
        }
    }

    /// The function's name with parentheses, or `otherwise`.
    fn callee(self, otherwise: &'a str) -> impl Display {
        fmt::from_fn(move |out| match self {
            Self::Function(name) => write!(out, "{}()", String::from_utf8_lossy(name)),
            _ => out.write_str(otherwise),
        })
    }

    /// Raises the format's own message if it has one.
    #[cold]
    fn complain(self, t: &Thread, standard: fmt::Arguments) -> Raised {
        match self {
            Self::Message(message) => error!(t, TypeError, "{}", String::from_utf8_lossy(message)),
            _ => error!(t, TypeError, "{standard}"),
        }
    }
}

/// How many arguments the units need, and how many they take.
#[inline]
fn arity(units: &[u8]) -> (usize, usize) {
    let (mut least, mut most, mut depth) = (None, 0, 0);
    for &byte in units {
        match byte {
            b'(' if depth == 0 => (most, depth) = (most + 1, 1),
            b'(' => depth += 1,
            b')' => depth -= 1,
            b'|' if depth == 0 => least = Some(most),
            // `e` is only a prefix.
            _ if depth == 0 && byte.is_ascii_alphabetic() && byte != b'e' => most += 1,
            _ => {}
        }
    }
    (least.unwrap_or(most), most)
}

fn parse_positional(t: &Thread, arguments: &[Value], format: &CStr, places: &mut VaList) -> PyResult<Success> {
    let (units, label) = Label::split(format.to_bytes());
    let ((least, most), given) = (arity(units), arguments.len());
    if given < least || given > most {
        let (bound, count) = if given < least { ("at least", least) } else { ("at most", most) };
        let (callee, bound) = (label.callee("function"), if least == most { "exactly" } else { bound });
        let s = plural(count);
        return Err(label.complain(t, format_args!("{callee} takes {bound} {count} argument{s} ({given} given)")));
    }
    let mut parser = Parser::new(t, units, label, places);
    for (index, argument) in arguments.iter().enumerate() {
        parser.eat(b'|');
        parser.argument(argument, Some(index))?;
    }
    if parser.units.first().is_some_and(|next| !next.is_ascii_alphabetic() && !b"(|".contains(next)) {
        raise!(t, SystemError, "bad format string: {}", format.to_string_lossy());
    }
    Ok(parser.finish())
}

#[export(_PyArg_VaParse_SizeT)]
fn PyArg_VaParse(t: &Thread, arguments: Borrowed, format: &CStr, places: &mut VaList) -> PyResult<Success> {
    let Some(arguments) = arguments.downcast::<Tuple>() else {
        raise!(t, SystemError, "new style getargs format but argument is not a tuple")
    };
    parse_positional(t, arguments.as_slice(), format, places)
}

#[export]
fn taipan_parse_stack(
    t: &Thread,
    arguments: Array<Value>,
    count: isize,
    format: &CStr,
    places: &mut VaList,
) -> PyResult<Success> {
    parse_positional(t, arguments.first(count), format, places)
}

/// The object is the one argument, not a tuple of them.
#[export]
fn taipan_parse_object(t: &Thread, object: Option<Borrowed>, format: &CStr, places: &mut VaList) -> PyResult<Success> {
    let (units, label) = Label::split(format.to_bytes());
    match (arity(units), object) {
        ((_, 0), None) => Ok(SUCCESS),
        ((_, 0), Some(_)) => raise!(t, TypeError, "{} takes no arguments", label.callee("function")),
        ((1, 1), None) => raise!(t, TypeError, "{} takes at least one argument", label.callee("function")),
        ((1, 1), Some(object)) => {
            let mut parser = Parser::new(t, units, label, places);
            parser.argument(&object, None)?;
            Ok(parser.finish())
        }
        _ => raise!(t, SystemError, "old style getargs format uses new features"),
    }
}

#[export]
fn _PyArg_CheckPositional(t: &Thread, name: Array<u8>, given: usize, least: usize, most: usize) -> PyResult<Success> {
    if (least..=most).contains(&given) {
        return Ok(SUCCESS);
    }
    let (bound, count) = if given < least { ("at least ", least) } else { ("at most ", most) };
    let (bound, s) = (if least == most { "" } else { bound }, plural(count));
    match name.as_c_str().map(CStr::to_string_lossy) {
        Some(name) => raise!(t, TypeError, "{name} expected {bound}{count} argument{s}, got {given}"),
        None => raise!(t, TypeError, "unpacked tuple should have {bound}{count} element{s}, but has {given}"),
    }
}

#[export]
fn taipan_unpack_tuple(
    t: &Thread,
    arguments: Borrowed,
    name: Array<u8>,
    least: usize,
    most: usize,
    places: &mut VaList,
) -> PyResult<Success> {
    let Some(arguments) = arguments.downcast::<Tuple>() else {
        raise!(t, SystemError, "PyArg_UnpackTuple() argument list is not a tuple")
    };
    _PyArg_CheckPositional(t, name, arguments.len(), least, most)?;
    arguments.as_slice().iter().for_each(|argument| places.put(argument.word()));
    Ok(SUCCESS)
}

#[export]
fn _PyArg_BadArgument(t: &Thread, function: &str, name: &str, expected: &str, given: &Value) -> PyResult<()> {
    raise!(t, TypeError, "{function}() {name} must be {expected}, not {}", units::kind_of(given))
}
