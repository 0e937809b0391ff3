//! The encoder. `default` and subclasses run Python in mid-walk, so every member is held while it is written.

use crate::string::Quoting;
use crate::{JSON, attributes};
use taipan_core::Float;
use taipan_core::prelude::*;
use taipan_numeric::{float, small};

/// How many of the open containers are searched one by one for a cycle. The deeper ones are in the `markers` dict.
const SHALLOW: usize = 32;

/// Writes a whole value as JSON, with the settings of a JSONEncoder.
#[class("_json.Encoder")]
pub struct Encoder {
    header: Header,
    layout: Layout,
    unusual: Unusual,
}

/// How the text is laid out.
#[derive(Trace)]
struct Layout {
    indent: Value,
    key_separator: Ref<Str>,
    item_separator: Ref<Str>,
    sort_keys: bool,
}

/// What to do with whatever is not plain. By default it is an error, and nothing looks for cycles.
#[derive(Default, Trace)]
struct Unusual {
    markers: Option<Ref<Dict>>,
    default: Value,
    encoder: Value,
    skip_keys: bool,
    allow_nan: bool,
}

attributes! { Encoder.layout:
    indent "indent", key_separator "key_separator", item_separator "item_separator", sort_keys "sort_keys"
}
attributes! { Encoder.unusual: markers "markers", default "default", encoder "encoder", skip_keys "skipkeys" }

#[slot(
    Encoder,
    new,
    "make_encoder(markers, default, encoder, indent, key_separator, item_separator, sort_keys, skipkeys, allow_nan)"
)]
#[expect(clippy::too_many_arguments, reason = "the json package passes these")]
fn new(
    t: &Thread,
    _class: &Type,
    markers: Value,
    default: Value,
    encoder: Value,
    indent: Value,
    key_separator: Ref<Str>,
    item_separator: Ref<Str>,
    sort_keys: bool,
    skip_keys: bool,
    allow_nan: bool,
) -> PyResult<Ref<Encoder>> {
    let markers = match markers.into_ref() {
        Ok(markers) => Some(markers),
        Err(none) if none.is_none() => None,
        Err(other) => raise!(t, TypeError, "make_encoder() argument 1 must be dict or None, not {}", other.type_name()),
    };
    let layout = Layout { indent, key_separator, item_separator, sort_keys };
    let unusual = Unusual { markers, default, encoder, skip_keys, allow_nan };
    Ok(Encoder { header: Header::new(), layout, unusual }.allocate())
}

#[slot(Encoder, call, "_iterencode(obj, _current_indent_level)")]
fn encode(t: &Thread, this: &Encoder, value: &Value, level: isize) -> PyResult<(Ref<Str>,)> {
    Ok((write(t, &this.layout, &this.unusual, Quoting::of(&this.unusual.encoder), value, level)?,))
}

/// Whether writing `value` can neither fail nor run Python.
fn is_plain(value: &Value, depth: usize) -> bool {
    if value.is_small() || value.is_exactly::<Str>() || value.is_none() || value.as_bool().is_some() {
        true
    } else if let Some(dict) = value.downcast_exact::<Dict>() {
        depth < SHALLOW && dict.has_only_string_keys() && dict.entries().all(|(_, member)| is_plain(&member, depth + 1))
    } else if let Some(list) = value.downcast_exact::<List>() {
        depth < SHALLOW && list.items().all(|item| is_plain(&item, depth + 1))
    } else if let Some(tuple) = value.downcast_exact::<Tuple>() {
        depth < SHALLOW && tuple.as_slice().iter().all(|item| is_plain(item, depth + 1))
    } else {
        value.is_exactly::<Float>() && number::as_f64(value).is_some_and(f64::is_finite)
    }
}

/// Give a value as JSON, or None unless it is shallow and made only of the built-in classes and finite numbers.
#[function(JSON, "_encode_plain(obj, ensure_ascii, indent, key_separator, item_separator, sort_keys, /)")]
fn encode_plain(
    t: &Thread,
    value: &Value,
    is_ascii: bool,
    indent: Value,
    key_separator: &Value,
    item_separator: &Value,
    sort_keys: bool,
) -> PyResult<Option<Ref<Str>>> {
    let separators = key_separator.downcast_exact::<Str>().zip(item_separator.downcast_exact::<Str>());
    let Some((key_separator, item_separator)) = separators.filter(|_| is_plain(value, 0)) else { return Ok(None) };
    let (key_separator, item_separator) = (key_separator.to_ref(), item_separator.to_ref());
    let layout = Layout { indent, key_separator, item_separator, sort_keys };
    let quoting = if is_ascii { Quoting::Ascii } else { Quoting::Unicode };
    write(t, &layout, &Unusual::default(), Some(quoting), value, 0).map(Some)
}

fn write(
    t: &Thread,
    layout: &Layout,
    unusual: &Unusual,
    quoting: Option<Quoting>,
    value: &Value,
    level: isize,
) -> PyResult<Ref<Str>> {
    let mut writer = Writer {
        t,
        layout,
        unusual,
        quoting,
        indentation: layout.indent.unless_none().map(|step| Indentation::new(t, step, level)).transpose()?,
        out: TextBuf::with_capacity(512),
        numeral: String::new(),
        shallow: [0; SHALLOW],
        depth: 0,
    };
    writer.value(value)?;
    Str::try_from_text(t, writer.out.as_text())
}

struct Indentation<'a> {
    step: Text<'a>,
    /// A line break, and a step for each level.
    newline: TextBuf,
}

impl<'a> Indentation<'a> {
    fn new(t: &Thread, step: &'a Value, level: isize) -> PyResult<Self> {
        let Some(step) = step.downcast::<Str>() else {
            raise!(t, TypeError, "can only concatenate str (not \"{}\") to str", step.type_name())
        };
        let mut newline = TextBuf::from("\n");
        let margin = ops::multiply(t, &step.to_exact().into(), &level.into())?;
        newline.push_text(ops::str(t, &margin)?.as_text());
        Ok(Self { step: step.as_text(), newline })
    }
}

struct Writer<'a> {
    t: &'a Thread,
    layout: &'a Layout,
    unusual: &'a Unusual,
    /// `None` if the program has its own function for strings.
    quoting: Option<Quoting>,
    indentation: Option<Indentation<'a>>,
    out: TextBuf,
    numeral: String,
    shallow: [u64; SHALLOW],
    depth: usize,
}

impl Writer<'_> {
    #[inline(always)]
    fn value(&mut self, value: &Value) -> PyResult<()> {
        if let Some(number) = value.as_small() {
            self.out.push_latin1(small::Decimal::new().format(number).as_bytes());
            Ok(())
        } else if let Some(text) = value.downcast::<Str>() {
            self.string(text)
        } else if let Some(dict) = value.downcast::<Dict>() {
            self.dict(dict)
        } else if value.downcast::<List>().is_some() || value.downcast::<Tuple>().is_some() {
            self.sequence(value)
        } else if self.scalar(value)? {
            Ok(())
        } else {
            self.foreign(value)
        }
    }

    /// Writes a number or a constant, and declines anything else.
    fn scalar(&mut self, value: &Value) -> PyResult<bool> {
        if value.is_none() {
            self.out.push_latin1(b"null");
        } else if value.is_true() {
            self.out.push_latin1(b"true");
        } else if value.is_false() {
            self.out.push_latin1(b"false");
        } else if number::is_int(value) {
            self.out.push_text(number::int_to_decimal(self.t, value)?.as_text());
        } else if let Some(number) = number::as_f64(value) {
            self.float(value, number)?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn float(&mut self, value: &Value, number: f64) -> PyResult<()> {
        let spelling = match number {
            _ if number.is_finite() => {
                self.numeral.clear();
                float::write_repr(&mut self.numeral, number);
                &self.numeral
            }
            _ if !self.unusual.allow_nan => {
                let shown = ops::repr(self.t, value)?;
                raise!(self.t, ValueError, "Out of range float values are not JSON compliant: {shown}")
            }
            f64::INFINITY => "Infinity",
            f64::NEG_INFINITY => "-Infinity",
            _ => "NaN",
        };
        self.out.push_latin1(spelling.as_bytes());
        Ok(())
    }

    #[inline(always)]
    fn string(&mut self, text: &Str) -> PyResult<()> {
        match self.quoting {
            Some(quoting) => quoting.write(&mut self.out, text.as_text()),
            None => self.string_by_calling(text)?,
        }
        Ok(())
    }

    #[cold]
    fn string_by_calling(&mut self, text: &Str) -> PyResult<()> {
        match call!(self.t, &self.unusual.encoder, text)?.into_ref::<Str>() {
            Ok(literal) => self.out.push_text(literal.as_text()),
            Err(other) => raise!(self.t, TypeError, "encoder() must return a string, not {}", other.type_name()),
        }
        Ok(())
    }

    /// Runs `write` with `container` marked as open.
    #[inline(always)]
    fn inside(&mut self, container: &Value, write: impl FnOnce(&mut Self) -> PyResult<()>) -> PyResult<()> {
        let t = self.t;
        t.check_stack(" while encoding a JSON object")?;
        let Some(markers) = &self.unusual.markers else { return write(self) };
        let id = container.word();
        if self.shallow[..self.depth.min(SHALLOW)].contains(&id)
            || (!markers.is_empty() && markers.contains(t, &id.into())?)
        {
            raise!(t, ValueError, "Circular reference detected");
        }
        match self.shallow.get_mut(self.depth) {
            Some(slot) => *slot = id,
            None => markers.set(t, id.into(), container.clone())?,
        }
        self.depth += 1;
        write(self)?;
        self.depth -= 1;
        if self.depth >= SHALLOW {
            markers.remove(t, &id.into())?;
        }
        Ok(())
    }

    #[inline(never)]
    fn foreign(&mut self, value: &Value) -> PyResult<()> {
        self.inside(value, |this| {
            let substitute = call!(this.t, &this.unusual.default, value)?;
            this.value(&substitute).map_err(|_| note_place(this.t, value, None))
        })
    }

    #[inline(always)]
    fn begin_member(&mut self, is_first: bool) {
        if !is_first {
            self.separator(&self.layout.item_separator);
        }
        if let Some(Indentation { step, newline }) = &mut self.indentation {
            if is_first {
                newline.push_text(*step);
            }
            self.out.push_text(newline.as_text());
        }
    }

    #[inline(always)]
    fn separator(&mut self, separator: &Str) {
        match separator.as_text() {
            Text::Latin1(&[first, second]) => self.out.push_latin1(&[first, second]),
            other => self.out.push_text(other),
        }
    }

    #[inline(always)]
    fn close(&mut self, closer: char, has_members: bool) {
        if has_members && let Some(Indentation { step, newline }) = &mut self.indentation {
            newline.truncate(newline.len() - step.len());
            self.out.push_text(newline.as_text());
        }
        self.out.push_char(closer);
    }

    /// `sequence` is a list or a tuple.
    #[inline(never)]
    fn sequence(&mut self, sequence: &Value) -> PyResult<()> {
        let copy;
        let (list, tuple) = match (sequence.downcast_exact::<List>(), sequence.downcast_exact::<Tuple>()) {
            (None, None) => {
                copy = List::from_iterable(self.t, sequence)?;
                (Some(&*copy), None)
            }
            exact => exact,
        };
        self.inside(sequence, |this| {
            this.out.push_char('[');
            let mut index = 0;
            while let Some(item) = list.map_or_else(|| tuple?.get(index).cloned(), |list| list.get(index)) {
                this.begin_member(index == 0);
                this.value(&item).map_err(|_| note_place(this.t, sequence, Some(&index.into())))?;
                index += 1;
            }
            this.close(']', index != 0);
            Ok(())
        })
    }

    #[inline(never)]
    fn dict(&mut self, dict: &Dict) -> PyResult<()> {
        self.inside(&dict.as_value(), |this| {
            if dict.is_empty() || (dict.is_exact() && !this.layout.sort_keys) {
                this.members(dict, dict.entries())
            } else {
                this.listed_members(dict)
            }
        })
    }

    #[inline(never)]
    fn listed_members(&mut self, dict: &Dict) -> PyResult<()> {
        let t = self.t;
        let members = if dict.is_exact() && dict.has_only_string_keys() {
            let mut members = Vec::with_capacity(dict.len());
            members.extend(dict.entries());
            members.sort_unstable_by(|(a, _), (b, _)| text_of(a).cmp(&text_of(b)));
            members
        } else {
            let items = List::from_iterable(t, &call_method!(t, &dict.as_value(), "items")?)?;
            if self.layout.sort_keys {
                items.sort(t, None, false)?;
            }
            let unpack = |item: Value| match item.downcast().map(Tuple::as_slice) {
                Some([key, value]) => Ok((key.clone(), value.clone())),
                _ => raise!(t, ValueError, "items must return 2-tuples"),
            };
            items.items().map(unpack).collect::<PyResult<_>>()?
        };
        self.members(dict, members.into_iter())
    }

    #[inline(always)]
    fn members(&mut self, dict: &Dict, members: impl Iterator<Item = (Value, Value)>) -> PyResult<()> {
        self.out.push_char('{');
        let mut is_first = true;
        for (key, value) in members {
            let spelled;
            let name = match key.downcast::<Str>() {
                Some(name) => name,
                None => {
                    spelled = self.spell_key(&key)?;
                    let Some(name) = &spelled else { continue };
                    name
                }
            };
            self.begin_member(std::mem::take(&mut is_first));
            self.string(name)?;
            self.separator(&self.layout.key_separator);
            self.value(&value).map_err(|_| note_place(self.t, &dict.as_value(), Some(&key)))?;
        }
        self.close('}', !is_first);
        Ok(())
    }

    /// The text of a key that is not a string, or `None` if it is to be skipped.
    #[inline(never)]
    fn spell_key(&mut self, key: &Value) -> PyResult<Option<Ref<Str>>> {
        let start = self.out.len();
        if self.scalar(key)? {
            let name = Str::from_text(self.out.as_text().slice(start..));
            self.out.truncate(start);
            return Ok(Some(name));
        }
        if !self.unusual.skip_keys {
            raise!(self.t, TypeError, "keys must be str, int, float, bool or None, not {}", key.class().short_name());
        }
        Ok(None)
    }
}

fn text_of(key: &Value) -> Option<Text<'_>> {
    key.downcast().map(Str::as_text)
}

/// Tells the pending exception which value, or which of its items, it passed through.
#[cold]
fn note_place(t: &Thread, value: &Value, item: Option<&Value>) -> Raised {
    let exception = t.take_exception();
    let place = item.map_or(Ok("object".to_owned()), |item| ops::repr(t, item).map(|item| format!("item {item}")));
    let note = place.map(|place| Str::new(&format!("when serializing {} {place}", value.class().full_name())));
    _ = note.and_then(|note| exception::append_note(t, &exception, &note));
    exception::chain_pending(t, exception);
    Raised
}
