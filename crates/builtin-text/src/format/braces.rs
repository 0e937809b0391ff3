//! `str.format` and `str.format_map`.

use super::{WellFormed, with_buffer, write_formatted};
use taipan_core::prelude::*;
use taipan_text::format::braces::{self, Key, Piece, Step, Template};

#[derive(Clone, Copy)]
enum Arguments<'a> {
    Call(Args<'a>),
    Mapping(&'a Value),
}

/// A template numbers all of its positional fields, or none.
#[derive(Clone, Copy)]
enum Numbering {
    Undecided,
    Manual,
    Automatic { next: usize },
}

struct Formatter<'a> {
    t: &'a Thread,
    arguments: Arguments<'a>,
    numbering: Numbering,
}

impl Formatter<'_> {
    /// A spec may have fields of its own, but theirs may not.
    const NESTING: u8 = 2;

    fn expand(&mut self, template: Text, nesting: u8, out: &mut TextBuf) -> PyResult<()> {
        if nesting == 0 {
            raise!(self.t, ValueError, "Max string recursion exceeded");
        }
        // The first arm gets its own copy of the parser, which need not ask about widths.
        match template {
            Text::Latin1(units) => self.expand_pieces(Template(Text::Latin1(units)), nesting, out),
            _ => self.expand_pieces(Template(template), nesting, out),
        }
    }

    #[inline(always)]
    fn expand_pieces(&mut self, mut template: Template, nesting: u8, out: &mut TextBuf) -> PyResult<()> {
        let t = self.t;
        while let Some(Piece { literal, field }) = template.next_piece().well_formed(t)? {
            out.push_text(literal);
            let Some(field) = field else { continue };
            let mut value = if field.name.is_empty() { self.positional(None)? } else { self.evaluate(field.name)? };
            if let Some(conversion) = field.conversion {
                value = convert(t, &value, conversion)?.into();
            }
            if field.nested {
                self.write_with_nested_spec(&value, field.spec, nesting - 1, out)?;
            } else {
                write_formatted(t, out, &value, field.spec)?;
            }
        }
        Ok(())
    }

    fn write_with_nested_spec(&mut self, value: &Value, spec: Text, nesting: u8, out: &mut TextBuf) -> PyResult<()> {
        let mut expanded = TextBuf::new();
        self.expand(spec, nesting, &mut expanded)?;
        write_formatted(self.t, out, value, expanded.as_text())
    }

    #[inline]
    fn evaluate(&mut self, name: Text) -> PyResult {
        let (t, (key, mut steps)) = (self.t, braces::split_name(name).well_formed(self.t)?);
        let mut value = match key {
            Key::Name(name) if !name.is_empty() => self.named(name)?,
            Key::Name(_) => self.positional(None)?,
            Key::Index(index) => self.positional(Some(index))?,
        };
        while let Some(step) = steps.next_step().well_formed(t)? {
            value = match step {
                Step::Attribute(name) => ops::get_attribute(t, &value, &Str::from_text(name))?,
                Step::Item(key) => ops::get_item(t, &value, &key_value(key))?,
            };
        }
        Ok(value)
    }

    fn named(&self, name: Text) -> PyResult {
        match self.arguments {
            Arguments::Mapping(mapping) => ops::get_item(self.t, mapping, &name.into()),
            Arguments::Call(args) => match args.keywords().find(|(keyword, _)| keyword.as_text() == name) {
                Some((_, value)) => Ok(value.clone()),
                None => Err(exception::key_error(self.t, &name.into())),
            },
        }
    }

    #[inline]
    fn positional(&mut self, chosen: Option<usize>) -> PyResult {
        let t = self.t;
        let index;
        (index, self.numbering) = match (chosen, self.numbering) {
            (Some(index), Numbering::Undecided | Numbering::Manual) => (index, Numbering::Manual),
            (None, Numbering::Undecided) => (0, Numbering::Automatic { next: 1 }),
            (None, Numbering::Automatic { next }) => (next, Numbering::Automatic { next: next + 1 }),
            (None, _) => {
                raise!(t, ValueError, "cannot switch from manual field specification to automatic field numbering")
            }
            (Some(_), _) => {
                raise!(t, ValueError, "cannot switch from automatic field numbering to manual field specification")
            }
        };
        let Arguments::Call(args) = self.arguments else {
            raise!(t, ValueError, "Format string contains positional fields")
        };
        let missing = || error!(t, IndexError, "Replacement index {index} out of range for positional args tuple");
        args.positional().get(index).cloned().ok_or_else(missing)
    }
}

pub(super) fn key_value(key: Key) -> Value {
    match key {
        Key::Index(index) => index.into(),
        Key::Name(name) => name.into(),
    }
}

fn convert(t: &Thread, value: &Value, conversion: u32) -> PyResult<Ref<Str>> {
    match u8::try_from(conversion) {
        Ok(b's') => ops::str(t, value),
        Ok(b'r') => ops::repr(t, value),
        Ok(b'a') => ops::ascii(t, value),
        Ok(other @ b'!'..=b'~') => raise!(t, ValueError, "Unknown conversion specifier {}", char::from(other)),
        _ => raise!(t, ValueError, "Unknown conversion specifier \\x{conversion:x}"),
    }
}

#[inline(always)]
fn format_with(t: &Thread, template: &Str, arguments: Arguments) -> PyResult<Ref<Str>> {
    with_buffer(|out| {
        Formatter { t, arguments, numbering: Numbering::Undecided }.expand(
            template.as_text(),
            Formatter::NESTING,
            out,
        )?;
        super::finish(t, template, arguments.first(), out)
    })
}

impl<'a> Arguments<'a> {
    fn first(self) -> Option<&'a Value> {
        if let Self::Call(args) = self { args.values().first() } else { None }
    }
}

/// The string with each field in braces replaced by the argument that it names, formatted.
#[method(Str, "format(self, /, *args, **kwargs)")]
fn format(t: &Thread, this: &Str, args: Args) -> PyResult<Ref<Str>> {
    format_with(t, this, Arguments::Call(args))
}

/// As format, but looking the names of fields up in a mapping.
#[method(Str, "format_map(self, mapping, /)")]
fn format_map(t: &Thread, this: &Str, mapping: &Value) -> PyResult<Ref<Str>> {
    format_with(t, this, Arguments::Mapping(mapping))
}
