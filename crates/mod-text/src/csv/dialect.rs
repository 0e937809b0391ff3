//! Validated dialects, and the registry of named ones.

use super::syntax::{Quoting, SPACE, Syntax, is_line_break};
use super::{CSV, csv_error};
use taipan_core::prelude::*;
use taipan_text::search;

/// The settings that say how records are spelled. They cannot be changed.
#[class("_csv.Dialect", subclassable)]
pub struct Dialect {
    header: Header,
    #[untraced]
    pub syntax: Syntax,
    pub terminator: Ref<Str>,
}

pub fn registry() -> &'static Dict {
    static DIALECTS: PerInterpreter<Ref<Dict>> = PerInterpreter::new(Dict::new);
    &DIALECTS
}

/// The settings given as arguments, over those that are attributes of a base dialect.
struct Settings<'a> {
    t: &'a Thread,
    base: Option<&'a Value>,
}

impl Settings<'_> {
    fn get(&self, name: &str, given: Option<&Value>) -> PyResult<Option<Value>> {
        match (given, self.base) {
            (None, Some(base)) => ops::find_attribute(self.t, base, &Str::interned(name)),
            _ => Ok(given.cloned()),
        }
    }

    fn flag(&self, name: &str, given: Option<&Value>, default: bool) -> PyResult<bool> {
        self.get(name, given)?.map_or(Ok(default), |flag| ops::truth(self.t, &flag))
    }

    /// The outer `None` is an absent setting, and the inner one is Python's.
    fn character(&self, name: &str, given: Option<&Value>, may_be_none: bool) -> PyResult<Option<Option<u32>>> {
        let Some(value) = self.get(name, given)? else { return Ok(None) };
        let found = match value.downcast().map(Str::as_text) {
            Some(text) if text.len() == 1 => return Ok(Some(Some(text.at(0)))),
            None if may_be_none && value.is_none() => return Ok(Some(None)),
            Some(text) => format!("a string of length {}", text.len()),
            None => value.class().full_name(),
        };
        raise!(
            self.t,
            TypeError,
            "\"{name}\" must be a unicode character{}, not {found}",
            if may_be_none { " or None" } else { "" }
        )
    }

    fn terminator(&self, given: Option<&Value>) -> PyResult<Ref<Str>> {
        let refuse = |value: Value| {
            error!(self.t, TypeError, "\"lineterminator\" must be a string, not {}", value.class().full_name())
        };
        self.get("lineterminator", given)?
            .map_or_else(|| Ok(Str::new("\r\n")), |value| value.into_ref().map_err(refuse))
    }

    fn quoting(&self, given: Option<&Value>) -> PyResult<Option<Quoting>> {
        let Some(value) = self.get("quoting", given)? else { return Ok(None) };
        if !value.is_exactly::<number::Int>() {
            raise!(self.t, TypeError, "\"quoting\" must be an integer");
        }
        match usize::try_from(number::to_i32(self.t, &value)?).ok().and_then(|number| Quoting::NAMED.get(number)) {
            Some(&(_, quoting)) => Ok(Some(quoting)),
            None => raise!(self.t, TypeError, "bad \"quoting\" value"),
        }
    }
}

#[slot(
    Dialect,
    new,
    "Dialect(dialect=?, delimiter=?, doublequote=?, escapechar=?, lineterminator=?, quotechar=?, quoting=?, skipinitialspace=?, strict=?)"
)]
#[expect(clippy::too_many_arguments, reason = "the signature is Python's")]
fn new(
    t: &Thread,
    class: &Type,
    base: Option<&Value>,
    delimiter: Option<&Value>,
    double_quote: Option<&Value>,
    escape: Option<&Value>,
    terminator: Option<&Value>,
    quote: Option<&Value>,
    quoting: Option<&Value>,
    skip_initial_space: Option<&Value>,
    strict: Option<&Value>,
) -> PyResult<Ref<Dialect>> {
    let base =
        base.map(|base| if base.is_instance::<Str>() { get_dialect(t, base) } else { Ok(base.clone()) }).transpose()?;
    let overrides = [delimiter, double_quote, escape, terminator, quote, quoting, skip_initial_space, strict];
    if let Some(same) =
        base.as_ref().and_then(Value::downcast::<Dialect>).filter(|_| overrides.iter().all(Option::is_none))
    {
        return Ok(same.to_ref());
    }
    let settings = Settings { t, base: base.as_ref() };
    let delimiter = settings.character("delimiter", delimiter, false)?.flatten().unwrap_or(b','.into());
    let double_quote = settings.flag("doublequote", double_quote, true)?;
    let escape = settings.character("escapechar", escape, true)?.flatten();
    let terminator = settings.terminator(terminator)?;
    let quote = settings.character("quotechar", quote, true)?.unwrap_or(Some(b'"'.into()));
    let quoting = settings.quoting(quoting)?.unwrap_or(if quote.is_some() { Quoting::Minimal } else { Quoting::None });
    let skip_initial_space = settings.flag("skipinitialspace", skip_initial_space, false)?;
    let strict = settings.flag("strict", strict, false)?;
    let syntax = Syntax { delimiter, quote, escape, double_quote, skip_initial_space, strict, quoting };
    check_unambiguous(t, syntax, terminator.as_text())?;
    Ok(Dialect { header: Header::new(), syntax, terminator }.allocate_as(class))
}

fn check_unambiguous(t: &Thread, syntax: Syntax, terminator: Text) -> PyResult<()> {
    if syntax.quote.is_none() && syntax.quoting != Quoting::None {
        raise!(t, TypeError, "quotechar must be set if quoting enabled");
    }
    let special = [("delimiter", Some(syntax.delimiter)), ("escapechar", syntax.escape), ("quotechar", syntax.quote)];
    for (name, code) in special.into_iter().filter_map(|(name, code)| Some((name, code?))) {
        if is_line_break(code) || (code == SPACE && syntax.skip_initial_space && name != "delimiter") {
            raise!(t, ValueError, "bad {name} value");
        }
        if search::find_char(terminator, code).is_some() {
            raise!(t, ValueError, "bad {name} or lineterminator value");
        }
    }
    let pairs = [(0, 1), (0, 2), (1, 2)].map(|(first, second)| (special[first], special[second]));
    match pairs.into_iter().find(|((_, first), (_, second))| first.is_some() && first == second) {
        Some(((first, _), (second, _))) => raise!(t, ValueError, "bad {first} or {second} value"),
        None => Ok(()),
    }
}

/// The first argument of `function`, and the means to make the dialect that the others describe.
pub fn split_arguments<'a>(
    t: &'a Thread,
    function: &str,
    args: Args<'a>,
) -> PyResult<(&'a Value, impl FnOnce() -> PyResult<Ref<Dialect>>)> {
    Args::new(args.positional()).between(t, function, 1, 2)?;
    let (first, rest) = args.split_first().expect("there is at least one");
    let make = move || {
        Ok(ops::call(t, &Dialect::static_type().as_value(), rest)?
            .into_ref()
            .expect("the class makes its own instances"))
    };
    Ok((first, make))
}

macro_rules! settings {
    ($($name:literal => |$this:ident| $value:expr,)*) => {$(
        const _: () = {
            #[getter(Dialect, $name)]
            fn get($this: &Dialect) -> Value {
                Value::from($value)
            }
        };
    )*};
}

settings! {
    "delimiter" => |this| Str::from_code_point(this.syntax.delimiter),
    "doublequote" => |this| this.syntax.double_quote,
    "escapechar" => |this| this.syntax.escape.map(Str::from_code_point),
    "lineterminator" => |this| &this.terminator,
    "quotechar" => |this| this.syntax.quote.map(Str::from_code_point),
    "quoting" => |this| this.syntax.quoting as u8,
    "skipinitialspace" => |this| this.syntax.skip_initial_space,
    "strict" => |this| this.syntax.strict,
}

/// Refuse to be pickled or copied.
#[method(Dialect, "__reduce__(self, /, *args)")]
#[method(Dialect, "__reduce_ex__(self, /, *args)")]
fn refuse_pickling(t: &Thread, this: &Dialect, _args: Args) -> PyResult {
    raise!(t, TypeError, "cannot pickle '{}' instances", this.class().short_name())
}

/// Give a name to a dialect. Keywords override its settings.
#[function(CSV, "register_dialect(name, /, dialect='excel', **fmtparams)")]
fn register_dialect(t: &Thread, args: Args) -> PyResult<()> {
    let (name, dialect) = split_arguments(t, "register_dialect", args)?;
    if !name.is_instance::<Str>() {
        raise!(t, TypeError, "dialect name must be a string");
    }
    registry().set(t, name.clone(), dialect()?.into())
}

/// Forget the dialect that has this name.
#[function(CSV, "unregister_dialect(name)")]
fn unregister_dialect(t: &Thread, name: &Value) -> PyResult<()> {
    registry().remove(t, name)?.map(drop).ok_or_else(|| csv_error(t, "unknown dialect"))
}

/// The dialect that has this name.
#[function(CSV, "get_dialect(name)")]
fn get_dialect(t: &Thread, name: &Value) -> PyResult {
    registry().get(t, name)?.ok_or_else(|| csv_error(t, "unknown dialect"))
}

/// The names of the registered dialects.
#[function(CSV, "list_dialects()")]
fn list_dialects() -> Ref<List> {
    List::from_vec(registry().entries().map(|(name, _)| name).collect())
}
