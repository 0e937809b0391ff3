//! The errors of codecs.

use crate::{attributes, base};
use std::cell::Cell;
use taipan_core::exception::{
    BaseException, CodecFault, UnicodeDecodeError, UnicodeEncodeError, UnicodeTranslateError,
};
use taipan_core::prelude::*;

#[derive(Clone, Copy, PartialEq)]
enum Action {
    Encode,
    Decode,
    Translate,
}

/// The arguments are `encoding, object, start, end, reason`, less the first for a translation.
fn init(t: &Thread, this: &BaseException, fault: &CodecFault, action: Action, args: Args) -> PyResult<()> {
    let args = base::init(t, this, args)?;
    let first = usize::from(action != Action::Translate);
    let Some([object, start, end, reason]) = args.get(first..) else {
        raise!(t, TypeError, "function takes exactly {} arguments ({} given)", first + 4, args.len());
    };
    let text = |index: usize| match &args[index] {
        text if text.is_instance::<Str>() => Ok(text.clone()),
        other if other.is_none() => raise!(t, TypeError, "argument {} must be str, not None", index + 1),
        other => raise!(t, TypeError, "argument {} must be str, not {}", index + 1, other.type_name()),
    };
    let encoding = (first == 1).then(|| text(0)).transpose()?;
    let object = match action {
        Action::Decode if object.is_instance::<Bytes>() => object.clone(),
        Action::Decode => Bytes::new(Buffer::readable(t, object)?.as_slice()).into(),
        _ => text(first)?,
    };
    let range = (number::to_isize(t, start)?, number::to_isize(t, end)?);
    text(first + 3)?;
    fault.encoding.set(encoding);
    fault.object.set(Some(object));
    fault.start.set(range.0);
    fault.end.set(range.1);
    fault.reason.set(Some(reason.clone()));
    Ok(())
}

fn describe(t: &Thread, fault: &CodecFault, action: Action) -> PyResult<Ref<Str>> {
    if !fault.object.is_set() {
        return Ok(Str::empty().to_ref());
    }
    let shown = |value: Option<Value>| value.map_or_else(|| Ok(Str::new("<NULL>")), |value| ops::str(t, &value));
    let (reason, encoding) = (shown(fault.reason.get())?, shown(fault.encoding.get())?);
    let Some(object) = fault.object.get() else { raise!(t, TypeError, "UnicodeError 'object' attribute is not set") };
    let (start, end) = (fault.start.get(), fault.end.get());
    let only = usize::try_from(start).ok().filter(|_| start.checked_add(1) == Some(end));
    let (noun, unit) = match (action, object.downcast::<Bytes>(), object.downcast::<Str>()) {
        (Action::Decode, Some(bytes), _) => {
            ("byte", only.and_then(|at| bytes.as_slice().get(at)).map(|byte| format!("{byte:#04x}")))
        }
        (Action::Decode, None, _) => raise!(t, TypeError, "UnicodeError 'object' attribute must be a bytes"),
        (_, _, Some(text)) => ("character", only.and_then(|at| text.as_text().get(at)).map(quoted_escape)),
        (_, _, None) => raise!(t, TypeError, "UnicodeError 'object' attribute must be a string"),
    };
    let what = match unit {
        Some(unit) => format!("{noun} {unit} in position {start}"),
        None => format!("{noun}s in position {start}-{}", end.wrapping_sub(1)),
    };
    let (codec, verb): (&[&Str], _) = match action {
        Action::Encode => (&[intern!("'"), &encoding, intern!("' codec ")], "encode"),
        Action::Decode => (&[intern!("'"), &encoding, intern!("' codec ")], "decode"),
        Action::Translate => (&[], "translate"),
    };
    Str::concat(t, &[codec, &[&Str::new(&format!("can't {verb} {what}: ")), &reason]].concat())
}

fn quoted_escape(code: u32) -> String {
    match code {
        ..0x100 => format!("'\\x{code:02x}'"),
        0x100..0x1_0000 => format!("'\\u{code:04x}'"),
        _ => format!("'\\U{code:08x}'"),
    }
}

fn set_position(t: &Thread, position: &Cell<isize>, value: Option<&Value>) -> PyResult<()> {
    let Some(value) = value else { raise!(t, TypeError, "can't delete numeric/char attribute") };
    if !number::is_int(value) {
        raise!(t, TypeError, "an integer is required");
    }
    number::to_isize(t, value).map(|value| position.set(value))
}

macro_rules! codec_errors {
    ($($class:ident $signature:literal $action:ident)*) => {$(
        const _: () = {
            #[slot($class, init, $signature)]
            fn initialize(t: &Thread, this: &$class, args: Args) -> PyResult<()> {
                init(t, &this.base, &this.fault, Action::$action, args)
            }

            #[slot($class, str)]
            fn str(t: &Thread, this: &$class) -> PyResult<Ref<Str>> {
                describe(t, &this.fault, Action::$action)
            }

            /// The index of the first item at fault.
            #[getter($class, "start")]
            fn start(this: &$class) -> isize {
                this.fault.start.get()
            }

            #[setter($class, "start")]
            fn set_start(t: &Thread, this: &$class, value: Option<&Value>) -> PyResult<()> {
                set_position(t, &this.fault.start, value)
            }

            /// The index after the last item at fault.
            #[getter($class, "end")]
            fn end(this: &$class) -> isize {
                this.fault.end.get()
            }

            #[setter($class, "end")]
            fn set_end(t: &Thread, this: &$class, value: Option<&Value>) -> PyResult<()> {
                set_position(t, &this.fault.end, value)
            }

            attributes!($class {
                /// The codec's name.
                "encoding": fault.encoding,
                /// What the codec was given.
                "object": fault.object,
                /// Why it failed.
                "reason": fault.reason,
            });
        };
    )*};
}

codec_errors! {
    UnicodeEncodeError "UnicodeEncodeError(encoding, object, start, end, reason, /)" Encode
    UnicodeDecodeError "UnicodeDecodeError(encoding, object, start, end, reason, /)" Decode
    UnicodeTranslateError "UnicodeTranslateError(object, start, end, reason, /)" Translate
}
