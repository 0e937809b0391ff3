//! Mapping the characters of a `str` through a table.

use taipan_core::prelude::*;
use taipan_core::str::Fits;
use taipan_text::MAX_CODE_POINT;

enum Mapped {
    Deleted,
    To(u32),
    Expanded(Ref<Str>),
}

fn look_up(t: &Thread, table: &Value, code: u32) -> PyResult<Mapped> {
    let found = match table.downcast_exact::<Dict>() {
        Some(dict) => dict.get(t, &code.into())?,
        None => t.catch::<exception::LookupError, _>(ops::get_item(t, table, &code.into()))?,
    };
    let Some(found) = found else { return Ok(Mapped::To(code)) };
    if found.is_none() {
        Ok(Mapped::Deleted)
    } else if number::is_int(&found) {
        let code =
            number::as_i64(&found).and_then(|code| u32::try_from(code).ok()).filter(|&code| code <= MAX_CODE_POINT);
        code.map(Mapped::To).ok_or_else(|| error!(t, ValueError, "character mapping must be in range(0x110000)"))
    } else if let Ok(text) = found.into_ref::<Str>() {
        Ok(if text.len() == 1 { Mapped::To(text.as_text().at(0)) } else { Mapped::Expanded(text) })
    } else {
        raise!(t, TypeError, "character mapping must return integer, None or str")
    }
}

/// The string with each character replaced by table[ord(character)]: a code point, a string, or None to delete it.
///
/// A character stays as it is if the lookup raises LookupError.
#[method(Str, "translate(self, table, /)")]
fn translate(t: &Thread, this: &Str, table: &Value) -> PyResult<Ref<Str>> {
    // An ASCII character that is deleted, or maps to another, is looked up only once.
    let (mut known, mut out, mut rest) = ([UNKNOWN; 256], TextBuf::with_capacity(this.len()), this.as_text());
    loop {
        if let Text::Latin1(units) = rest {
            rest = Text::Latin1(translate_known(units, &known, &mut out));
        }
        let Some(code) = rest.get(0) else { return Str::try_from_text(t, out.as_text()) };
        rest = rest.slice(1..);
        let mapped = match known.get(code as usize) {
            None | Some(&UNKNOWN) => look_up(t, table, code)?,
            Some(&DELETED) => Mapped::Deleted,
            Some(&ascii) => Mapped::To(ascii.into()),
        };
        match mapped {
            Mapped::To(mapped) if code < 0x80 && mapped < 0x80 => known[code as usize] = mapped as u8,
            Mapped::Deleted if code < 0x80 => known[code as usize] = DELETED,
            _ => {}
        }
        match mapped {
            Mapped::To(mapped) => out.push(mapped),
            Mapped::Expanded(text) => out.try_reserve(text.len()).fits(t).map(|()| out.push_text(text.as_text()))?,
            Mapped::Deleted => {}
        }
    }
}

const UNKNOWN: u8 = 0xFF;
const DELETED: u8 = 0xFE;

/// Returns what is left from the first character that is not known.
#[inline]
fn translate_known<'a>(mut units: &'a [u8], known: &[u8; 256], out: &mut TextBuf) -> &'a [u8] {
    let mut buffer = [0; 64];
    while units.first().is_some_and(|&unit| known[usize::from(unit)] != UNKNOWN) {
        let (mut read, mut len) = (0, 0);
        for &unit in &units[..units.len().min(buffer.len())] {
            let mapped = known[usize::from(unit)];
            if mapped == UNKNOWN {
                break;
            }
            buffer[len % 64] = mapped;
            (read, len) = (read + 1, len + usize::from(mapped != DELETED));
        }
        out.push_latin1(&buffer[..len]);
        units = &units[read..];
    }
    units
}

/// A table for translate.
///
/// One argument is a dict whose keys are characters or code points. Two are equally long strings, which are paired
/// off, and the characters of a third are deleted.
#[static_method(Str, "maketrans(x, y=?, z=?, /)")]
fn make_table(t: &Thread, from: &Value, to: Option<&Str>, deleted: Option<&Str>) -> PyResult<Ref<Dict>> {
    let Some(to) = to else { return table_from_dict(t, from) };
    let Some(from) = from.downcast::<Str>() else {
        raise!(t, TypeError, "first maketrans argument must be a string if there is a second argument");
    };
    if from.len() != to.len() {
        raise!(t, ValueError, "the first two maketrans arguments must have equal length");
    }
    let table = Dict::new();
    let deletions = deleted.unwrap_or(Str::empty()).as_text().chars().map(|code| (code, None));
    for (from, to) in from.as_text().chars().zip(to.as_text().chars().map(Some)).chain(deletions) {
        table.set(t, from.into(), to.into())?;
    }
    Ok(table)
}

fn table_from_dict(t: &Thread, source: &Value) -> PyResult<Ref<Dict>> {
    let Some(source) = source.downcast_exact::<Dict>() else {
        raise!(t, TypeError, "if you give only one argument to maketrans it must be a dict");
    };
    let table = Dict::new();
    for (key, value) in source.entries() {
        let key = match key.downcast::<Str>().map(Str::as_text) {
            Some(text) if text.len() == 1 => text.at(0).into(),
            Some(_) => raise!(t, ValueError, "string keys in translate table must be of length 1"),
            None if number::is_int(&key) => key,
            None => raise!(t, TypeError, "keys in translate table must be strings or integers"),
        };
        table.set(t, key, value)?;
    }
    Ok(table)
}
